"""What one run leaves for the next, so that clusters keep their ids."""
