"""Blocking: finding the few pairs of records that are worth scoring."""
