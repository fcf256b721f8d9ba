"""Statistics shared by all methods."""
