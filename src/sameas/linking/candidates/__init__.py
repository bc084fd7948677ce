"""The entities that each name could mean: by its aliases, their variants, and names derived from them."""
