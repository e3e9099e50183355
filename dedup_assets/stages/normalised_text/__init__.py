"""Stage 4: normalises text and reads invoice fields."""
