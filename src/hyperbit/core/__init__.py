"""Hypervectors, their algebra, item memory and the theory of their capacity."""
