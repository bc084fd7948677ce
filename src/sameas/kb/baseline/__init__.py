"""A linker that needs no training. A build finds the mentions in entities' texts with it, and `linking` extends it."""
