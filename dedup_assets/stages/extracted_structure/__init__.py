"""Stage 3: reads files into blocks."""
