"""One spelling, for all formats, of what is set apart within a line."""

import re

_RAISED = dict(zip("0123456789+-−=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))
_NEVER_AN_EXPONENT = {"st", "nd", "rd", "th", "®", "™", "©", "*", "†", "‡"}
_CHECK_MARKS = dict.fromkeys("✓✔☑✅üþ\uf0fc\uf0fe", "[x]") | dict.fromkeys("✗✘☒❌ûý\uf0fb\uf0fd", "[✗]")
_CHECK_MARKS |= dict.fromkeys("☐¨\uf0a8", "[ ]")
"""The letters and private codes are those of Wingdings."""
TRACKING = re.compile(r"(?:\?|&(?:amp;)?)(?:utm_\w+|fbclid|gclid)=[^&#\"'<\s]*")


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


def link_target(label: str, address: str) -> str:
    """A link's address without tracking parameters. Empty for a link within the file, or one that shows it."""
    address = TRACKING.sub("", address.strip())
    shown = _bare(address) == _bare("".join(label.split()))
    return "" if shown or address.startswith("#") else re.sub(r"^(\w+://[^/?#]+)/(?=$|[?#])", r"\1", address)


def _bare(address: str) -> str:
    return re.sub("^(?:mailto:|https?://)", "", address).rstrip("/")


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if not core:
        return text
    shifted = "".join(forms[each] for each in core) if forms.keys() >= set(core) else f"{sign}({core})"
    return text.replace(core, shifted, 1)
