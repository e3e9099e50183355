"""The SQL of the actions."""
