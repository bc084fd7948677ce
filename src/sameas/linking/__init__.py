"""Linking names in text to a KB. `pipeline.py` shows the stages in order, and most have a folder beside it."""
