"""One module for each feature, with a function `jobs(inputs, size)` that yields its jobs."""
