"""A PLINK panel, and the regions and lists that choose from it."""
