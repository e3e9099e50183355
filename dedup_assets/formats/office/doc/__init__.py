"""Word 97 to 2003 files (DOC)."""
