"""All the code that depends on the internals of Numba."""
