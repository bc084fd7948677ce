"""All the code that depends on Numba's internals, and the reason why its version has an upper bound.

Each module says what it saves over stock Numba. Times are CPU seconds, on the hardware given in docs/architecture.md.
"""
