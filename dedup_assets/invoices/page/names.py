"""Tells the name of a firm or person from the addresses, labels and sentences around it."""

import re
from functools import lru_cache

from dedup_assets.invoices.suppliers import LEGAL_FORMS, supplier_words
from dedup_assets.text.folding import fold

SEPARATOR = re.compile(r" ?[·•●▪■∙⋅◦] ?| [-–—*/] |, |; ")
_STREET = re.compile(
    r"\b(?:street|st|road|rd|avenue|ave|av|avda|lane|drive|way|blvd|boulevard|suite|floor|unit|box|square|park|rue|"
    r"chemin|route|place|allee|quai|impasse|calle|carrer|plaza|paseo|avenida|via|viale|piazza|corso|rua|ul|jalan|"
    r"jln|lot|postfach|postbus)\b|\bc/|(?:strase|strasse|str|weg|platz|gasse|ring|damm|straat|laan|plein|gracht|kade|"
    r"gatan|vagen|vej|gade|veien|gata|katu|tie)\b"
)
_POSTCODE = re.compile(
    r"(?<![\d/-])\d{4,6}(?![\d/.,-])|\b[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b|\b\d\d-\d{3}\b|\d{4}-\d{3} "
)
CONTACT = re.compile(
    r"@|www\.|https?:|\b(?:tel|telefon|telefono|telephone|phone|fon|fax|mobile|e-?mail|iban|bic|swift|vat|ust|"
    r"steuernummer|tva|siret|siren|rcs|cif|nif|nit|kvk|btw|iva|gst|gstin|abn|nip|cvr|org|reg|hrb|hra|gln)\b"
)
_REGISTRATION = re.compile(r" ?\((?=[^)]*\d)[^)]*\)?$|^(?:©|\(c\)) ?(?:\d{4} )?")
_FURTHER_FORMS = frozenset(
    "slp sll scp sc sca sci sasp spol kb ky tmi ou uab sia ad eood ood sti eireli eirl sac cv kk".split()
)
"""They mark a name as a firm's where they end it."""
_AMBIGUOUS_FORMS = frozenset({"as", "se", "sa", "co", "spa", "ab", "eg", "ev", "kg", "sl"})


@lru_cache(maxsize=1024)
def has_legal_form(name: str) -> bool:
    words = supplier_words(name)
    if len(words) < 2 or (name.rpartition(" ")[2] in _AMBIGUOUS_FORMS and not name.islower()):
        return False
    inner = set(words[1:-1]) - _AMBIGUOUS_FORMS
    return (
        words[-1] in LEGAL_FORMS | _FURTHER_FORMS
        or not inner.isdisjoint(LEGAL_FORMS)
        or words[0] in ("sarl", "sas", "eurl", "pt")
    )


def is_legal_form(text: str) -> bool:
    return LEGAL_FORMS.issuperset(supplier_words(text) or ["?"])


@lru_cache(maxsize=1024)
def is_address(folded: str) -> bool:
    if not any(map(str.isdigit, folded)) or CONTACT.search(folded):
        return False
    numbered = re.fullmatch(r"[^\d:]{4,40} \d{1,4} ?[a-z]?|\d{1,4},? [^\d:]{4,40}", folded)
    return bool(_STREET.search(folded) or numbered or (_POSTCODE.search(folded) and re.search(r"[a-z]{3}", folded)))


def is_street(folded: str) -> bool:
    return is_address(folded) and bool(_STREET.search(folded) or re.search(r"\d ?[a-z]?$", folded))


def name_in(text: str) -> str | None:
    """The name that the text is, or that opens it as in `Acme Ltd · 1 High Street · Leeds`."""
    first, *others = SEPARATOR.split(text[:200])
    if others and is_legal_form(others[0]):
        first = text[: text.index(others[0], len(first)) + len(others[0])]
    name = _REGISTRATION.sub("", _before_sentence(first)).strip(" *=_-,&")
    if re.search(r"[a-z]{5}\.$", name):
        name = name[:-1]  # It ends a sentence.
    if not name[:1].isalnum():
        return None
    # In most typefaces OCR cannot tell the `l` of `S.r.l.` from a capital `I`.
    name = re.sub(r"(?<= S\.r\.)I(?=\.?$)", "l", name)
    folded = fold(name)
    letters = sum(map(str.isalpha, name))
    if letters < 2 or len(name) > 70 or len(name.split()) > 9 or ":" in name or "@" in name or "www." in folded:
        return None
    legal = has_legal_form(name)
    if name[0].islower() and len(name.split()) > 3:
        return None
    if sum(word.islower() and len(word) > 1 for word in name.split()) > 2 + name.islower():
        return None
    if legal:
        return None if re.search(r"\d{4}|\d[.,]\d", name) else name
    # A year in a name looks like a postcode, but then the address is still to come.
    misplaced = is_street(folded) if len(others) > 1 else is_address(folded)
    misplaced = misplaced or any(re.fullmatch(r"\d{1,4} ?[A-Za-z]?", house) for house in others[:1])
    if letters < 0.7 * len(name.replace(" ", "")) or misplaced or folded.endswith(("!", "?")):
        return None
    return name


def _before_sentence(text: str) -> str:
    """`Acme Ltd` from `Acme Ltd is registered in England`, `Acme Ltd 1 High Street` and `Acme Ltd Tel. 0113`."""
    words = text.split()
    for count in range(2, min(len(words), 7)):
        last, word = words[count - 1 : count + 1]
        opens_sentence = len(word) > 1 and (word.islower() or word in ("All", "Alle", "Tous", "Registered"))
        details = re.match(r"\(?[A-Z]{0,2}\d", word) or CONTACT.match(fold(word))
        goes_on = opens_sentence and (not last.islower() or last.startswith("plc"))
        goes_on = goes_on or bool(details and not has_legal_form(" ".join(words[count:])))
        if goes_on and is_legal_form(last):
            return " ".join(words[:count]) if word not in ("und", "and", "de") else text
    return text
