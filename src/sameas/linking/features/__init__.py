"""What is known of each candidate before the other names are considered."""
