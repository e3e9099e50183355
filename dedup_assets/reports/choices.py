"""The values that an export's options can have. This module imports nothing heavy, since `--help` lists them."""

from typing import Literal

TableName = Literal["deliveries", "documents", "reviews", "relations", "blocks", "markdown", "passages", "changes"]
ExportName = Literal[TableName, "rows"]
FileFormat = Literal["jsonl", "csv", "parquet"]
ChangeView = Literal["index", "payables", "passages"]
Keep = Literal["earliest", "newest", "longest"]
AuditFormat = Literal["table", "csv", "json", "html"]
