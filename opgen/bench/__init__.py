"""Measures layers, after checking their results."""
