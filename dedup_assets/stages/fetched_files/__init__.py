"""Stage 2: fetches and stores files."""
