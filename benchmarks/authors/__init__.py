"""Benchmarks of telling authors apart."""
