"""The ledger, the file store and Parquet. Queries that several stages share are here, by subject."""
