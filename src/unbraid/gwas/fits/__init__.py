"""From the GWAS of a run to their fits, alone and in pairs, and the tables that hold them."""
