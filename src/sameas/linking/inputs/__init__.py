"""What users give to be linked: files, folders and tables, as documents."""
