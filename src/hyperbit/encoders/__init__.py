"""From numbers, rows, text and series to hypervectors."""
