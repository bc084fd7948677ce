"""A state of records as a SQLite database, which batch runs and changes of single rows share."""
