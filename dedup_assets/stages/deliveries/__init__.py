"""Stage 1: lists the feeds."""
