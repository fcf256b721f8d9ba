"""Seeded generators for the demo, tests, validation and benchmarks."""
