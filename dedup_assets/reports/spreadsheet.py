"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""


def escape_formula(cell: str) -> str:
    return f"'{cell}" if cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@")) else cell
