"""One spelling, for all formats, of what is set apart within a line."""

import re

_RAISED = dict(zip("0123456789+-−=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))
_NEVER_AN_EXPONENT = {"st", "nd", "rd", "th", "®", "™", "©", "*", "†", "‡"}
_CHECK_MARKS = dict.fromkeys("✓✔☑✅üþ\uf0fc\uf0fe", "[x]") | dict.fromkeys("✗✘☒❌ûý\uf0fb\uf0fd", "[✗]")
_CHECK_MARKS |= dict.fromkeys("☐¨\uf0a8", "[ ]")
"""The letters and private codes are those of Wingdings."""
TRACKING = re.compile(r"[?&](?:utm_\w+|fbclid|gclid)=[^&#\"'\s]*")


def superscript(text: str) -> str:
    """`2` gives `²`; what Unicode cannot raise gives `^(text)`."""
    return text if text.strip() in _NEVER_AN_EXPONENT else _shifted(text, _RAISED, "^")


def subscript(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def struck_out(text: str) -> str:
    return f"[deleted: {text}]" if text.strip() else text


def inserted(text: str) -> str:
    return f"[inserted: {text}]" if text.strip() else text


def check_mark(bullet: str | None) -> str:
    """The label of an item whose bullet is a tick, a cross or a box; empty for any other bullet."""
    return _CHECK_MARKS.get(bullet or "", "")


def is_red(red: float, green: float, blue: float) -> bool:
    """Each from 0 to 1. An amount in red is a negative one."""
    return red > 0.6 and max(green, blue) < 0.4


def is_green(red: float, green: float, blue: float) -> bool:
    return green > max(red, blue) + 0.3


def link_target(label: str, address: str) -> list[str]:
    """The entry for `Structure.unseen`; none for a link within the page, or one that shows its address."""
    address = TRACKING.sub("", address.strip())
    label = "".join(label.split())
    if not address or address.startswith("#") or address.removeprefix("mailto:").rstrip("/") == label.rstrip("/"):
        return []
    return [f"link {label} {address}"]


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if not core:
        return text
    shifted = "".join(forms[each] for each in core) if forms.keys() >= set(core) else f"{sign}({core})"
    return text.replace(core, shifted, 1)
