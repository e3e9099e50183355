"""PDF files: their text and layout, and the model that the same-text proof compares."""
