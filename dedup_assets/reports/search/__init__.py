"""Finding things: by their names and texts, or by a file in hand."""
