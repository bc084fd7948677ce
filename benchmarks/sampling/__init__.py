"""Benchmarks of the sampler."""
