"""Comparing two values from a short list, such as sexes or suffixes, of which none is closer than another."""

from sameas.clustering.comparisons.levels import Comparison

CHOICES = Comparison("choices")
OTHER_CHOICE = CHOICES.conflict("different")
