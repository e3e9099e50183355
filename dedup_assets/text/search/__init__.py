"""The pure parts of full-text search: words, queries and snippets."""
