"""Raw GWAS summary statistics: their layouts, and reading them into munged rows."""
