"""Figures and the HTML page, drawn from a result's tables and summary alone."""
