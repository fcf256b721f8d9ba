"""Direct strengths from an association network."""
