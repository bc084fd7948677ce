"""From bibliographies and tables to author mentions as rows of numbers."""
