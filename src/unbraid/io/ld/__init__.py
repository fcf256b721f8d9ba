"""LD scores and annotations: finding, reading, caching and writing them."""
