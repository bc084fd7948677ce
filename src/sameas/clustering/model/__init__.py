"""The pair model: its weights, and how they are learnt and stored."""
