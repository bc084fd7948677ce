"""Documents to link: JSON Lines, and the text of web pages, PDFs and Word files."""
