"""What a run gives: clusters, explanations, merged records and a summary."""
