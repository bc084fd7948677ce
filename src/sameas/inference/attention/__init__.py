"""Collective linking: multi-focal attention, the star model that uses it, and the single-link model."""
