"""From hypervectors and labels to integer weights."""
