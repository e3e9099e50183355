"""The supplier normaliser: `ACME Ltd`, `Acme Limited` and `ACME LTD.` are one, and `Acme AG` is another."""

import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

from dedup_assets.text.folding import fold

VERSION = 1

SPELLED_OUT = {
    "gesellschaft mit beschraenkter haftung": "gmbh",
    "societe a responsabilite limitee": "sarl",
    "societe par actions simplifiee": "sas",
    "societa a responsabilita limitata": "srl",
    "spolka z ograniczona odpowiedzialnoscia": "sp z oo",
    "limited liability company": "llc",
    "limited liability partnership": "llp",
    "public limited company": "plc",
    "besloten vennootschap": "bv",
    "naamloze vennootschap": "nv",
    "societa per azioni": "spa",
    "sociedad limitada": "sl",
    "sociedad anonima": "sa",
    "societe anonyme": "sa",
    "aktiengesellschaft": "ag",
    "kommanditgesellschaft": "kg",
    "aktiebolag": "ab",
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
    "limited": "ltd",
    "private": "pvt",
    "proprietary": "pty",
    "sendirian": "sdn",
    "berhad": "bhd",
}
LEGAL_FORMS = frozenset(
    """ltd plc llc llp lp inc corp co pvt pty pte sdn bhd dac ulc pllc plt gmbh mbh ag kg kgaa ohg ug gbr ek ev eg se
    sa sas sasu sarl eurl snc sprl sl slu sau srl srls spa lda ltda bv nv vof bvba ab as asa aps oy oyj spzoo sro kft
    zrt doo""".split()
)
_AND = frozenset({"and", "und", "et"})
_TRANSCRIBED = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "æ": "ae", "œ": "oe", "&": " ", "+": " plus ", "'": "", "’": ""}
)


def supplier_words(name: str) -> list[str]:
    """The words of a name in one spelling. Initials are joined, so that `S.A.` is `sa`."""
    text = fold(unicodedata.normalize("NFKC", name).casefold().translate(_TRANSCRIBED))
    text = f" {text}".replace(" s/b", " sdn bhd")
    text = " ".join("".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split())
    text = f" {text} "
    for long, short in SPELLED_OUT.items():
        text = text.replace(f" {long} ", f" {short} ")
    words: list[str] = []
    in_initials = False
    for word in text.replace(" sp z o o ", " spzoo ").replace(" sp z oo ", " spzoo ").split():
        initial = len(word) == 1 and word.isalpha()
        if initial and in_initials:
            words[-1] += word
        elif word not in _AND:
            words.append(word)
        in_initials = initial
    return words


@lru_cache(maxsize=32_768)
def normalise_supplier(name: str) -> str:
    """The key of a name. It has no spaces, because OCR and letter-spaced headings lose and invent them."""
    return "".join(supplier_words(name))


def nearly_same(a: str, b: str) -> bool:
    """Whether two names could be one firm: another legal form, a longer form of the name, or a few wrong letters."""
    stems = ("".join(word for word in supplier_words(name) if word not in LEGAL_FORMS) for name in (a, b))
    short, long = sorted(stems, key=lambda stem: (len(stem), stem))
    return short in long or SequenceMatcher(None, short[:80], long[:80]).ratio() >= 0.8
