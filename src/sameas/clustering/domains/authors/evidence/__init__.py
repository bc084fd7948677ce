"""What groups of author mentions have in common, and what that weighs."""
