"""Reasoning with vectors: records, analogies, relations, automata and substrings."""
