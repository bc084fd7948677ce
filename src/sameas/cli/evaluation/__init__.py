"""`sameas evaluate`."""
