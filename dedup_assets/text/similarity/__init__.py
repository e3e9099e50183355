"""Finds similar texts: MinHash signatures, LSH candidates, and exact verification."""
