"""The second pass over a wiki: counting its aliases and words."""
