"""Stage 8: publishes documents and changes."""
