"""Edge lists, node statistics and scoring against a known truth."""
