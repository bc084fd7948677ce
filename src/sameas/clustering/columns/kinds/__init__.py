"""The kinds of column, by subject. `registry` lists them all."""
