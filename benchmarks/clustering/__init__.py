"""Benchmarks of clustering records, and fitting its prior."""
