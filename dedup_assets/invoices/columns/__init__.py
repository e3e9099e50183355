"""Invoice fields in tables and forms: which column is which field, and what a cell says."""
