"""Stage 6: learns what each source repeats."""
