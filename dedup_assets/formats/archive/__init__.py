"""Archives and compressed files. Each member becomes a delivery."""
