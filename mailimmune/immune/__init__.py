"""Cells, the gene library and the engines. No I/O, no clock, seeded randomness."""
