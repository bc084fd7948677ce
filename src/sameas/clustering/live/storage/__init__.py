"""The tables of the database, each with what reads and writes it."""
