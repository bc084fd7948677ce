"""How good a clustering is, from a person's answers about a sample of pairs."""
