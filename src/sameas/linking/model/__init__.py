"""What a linking model holds, and its file."""
