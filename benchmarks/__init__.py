"""Speed and memory, as whole processes beside their peers. See docs/benchmarks.md."""
