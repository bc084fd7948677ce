"""Tables in SQLite, DuckDB and PostgreSQL."""
