"""Merging author mentions: two passes over partitions of blocks, each in rounds from strict to loose."""
