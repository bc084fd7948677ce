"""The mention tagger that training learns."""
