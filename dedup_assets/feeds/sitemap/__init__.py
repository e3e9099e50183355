"""Sitemaps, as sitemaps.org describes them."""
