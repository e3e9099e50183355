"""Stage 5: collapses proved copies into one document."""
