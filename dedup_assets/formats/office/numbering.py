"""How the number of a list item is spelled."""

LEVELS = 9

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


def format_list_number(count: int, style: str) -> str:
    """Spells a list item's number. `style` is the first of its kind: `1`, `01`, `a`, `A`, `i` or `I`."""
    if style in ("a", "A") and 0 < count < 800:
        label = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif style in ("i", "I") and 0 < count < 4000:
        label = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            label += letters * times
    else:
        return f"{count:02}" if style == "01" else str(count)
    return label.upper() if style.isupper() else label
