"""Compares all that two invoices say beyond their six fields."""
