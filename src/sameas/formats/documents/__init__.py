"""Documents to link, in every format."""
