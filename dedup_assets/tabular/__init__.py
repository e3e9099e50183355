"""Tables as people save them, in CSV or in a workbook: where the header is, and the rows under it."""
