"""Reads an invoice's fields from its pages by labels and layout, with no rule for any one supplier."""
