"""Helpers that make one statement work alike on SQLite and PostgreSQL."""
