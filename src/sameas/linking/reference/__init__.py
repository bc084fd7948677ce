"""Linking against a large KB, and answering in the ids of a smaller one."""
