"""Rows of any table, compared field by field."""
