"""Shrinkage partial correlation and its edge tests."""
