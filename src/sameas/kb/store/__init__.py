"""A KB as it is stored and searched: memory-mapped arrays and tries in a folder."""
