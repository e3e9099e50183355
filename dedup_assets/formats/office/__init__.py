"""Word-processor files, spreadsheets and slides."""
