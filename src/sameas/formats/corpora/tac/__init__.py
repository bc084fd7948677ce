"""TAC KBP entity linking: queries, source documents and link files."""
