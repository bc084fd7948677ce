"""Metropolis-Hastings that can decide a proposal from a subsample of its factors: on factor graphs and partitions."""
