"""What is handed on: the outbox of changes, Parquet files and passages."""
