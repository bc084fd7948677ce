"""Benchmarks of clustering unknown names."""
