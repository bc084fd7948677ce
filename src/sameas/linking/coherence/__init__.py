"""How the names of a passage support each other's candidates."""
