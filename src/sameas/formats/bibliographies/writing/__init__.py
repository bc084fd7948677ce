"""Writing bibliographies without their duplicates, and without losing what users added to those."""
