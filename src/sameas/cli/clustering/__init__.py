"""`sameas cluster`, `match` and `train cluster`."""
