"""Data sets: tables in which each row holds a text."""
