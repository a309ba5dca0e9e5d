"""A Mail to weighted genes, with WordNet's help."""
