"""The ledger, the file store and Parquet. All SQL lives here, split by subject."""
