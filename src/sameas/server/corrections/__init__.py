"""The texts that a user corrects in the Link view."""
