"""Long statistical checks on simulated truth. Run each as `python -m validation.NAME`."""
