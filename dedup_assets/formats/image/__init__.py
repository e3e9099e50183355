"""Scans and photos, and OCR."""
