"""From scores to probabilities, that of NIL included."""
