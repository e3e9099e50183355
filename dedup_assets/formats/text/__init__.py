"""Formats that are text: plain, Markdown, CSV, JSON and XML."""
