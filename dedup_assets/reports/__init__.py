"""Answers about what a home holds. Nothing here writes."""
