"""What each column holds, and what a row is."""
