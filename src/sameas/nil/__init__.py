"""Where linking and clustering meet: names that link to nothing become clusters, and then entities."""
