"""Stage 7: groups similar documents."""
