"""`sameas kb`."""
