"""Benchmarks of building KBs, and of a wiki's own linker."""
