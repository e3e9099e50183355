"""Links, and the HTTP client that fetches them."""
