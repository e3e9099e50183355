"""Local folders and files."""
