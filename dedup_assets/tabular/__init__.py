"""Tables as people and programs save them: where the header is, the rows under it, and writing rows back."""
