"""The full-text index: its entries, how far it has got, and finding in it."""
