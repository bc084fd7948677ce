"""From a table's fields to flat arrays that kernels can read."""
