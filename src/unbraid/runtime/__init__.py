"""What every long job needs: workers, messages, progress, caches and resource checks."""
