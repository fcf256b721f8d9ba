"""The public functions and results: read, run a method, return a result."""
