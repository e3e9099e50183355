"""A document's body as Markdown."""
