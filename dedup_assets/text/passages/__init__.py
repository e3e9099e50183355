"""Cuts a body into passages of the size that an index embeds."""
