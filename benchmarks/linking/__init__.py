"""Fitting the linker's built-in weights and NIL decision, and scoring them on sets that the fit left out."""
