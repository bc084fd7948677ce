"""How a batch run reads and saves the database."""
