"""The default engine: B cells, the gene library and clonal selection."""
