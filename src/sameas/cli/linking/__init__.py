"""`sameas link` and `train link`."""
