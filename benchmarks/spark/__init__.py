"""Benchmarks of Spark against one machine."""
