"""What is put on an invoice after it was issued: stamps, which change nothing, and notices, which bear on payment."""

import re
from collections.abc import Sequence

from dedup_assets.invoices.spelling import compact, restore_letters
from dedup_assets.text.dates import MONTHS
from dedup_assets.text.folding import fold

# The stamp words, folded, by what they say. A word that is added here is ignored when two invoices are compared.
PAGE = "page seite blatt pagina blad strona sida".split()
COPY = "copy kopie copie copia kopia".split()
DUPLICATE = "duplicate duplikat zweitschrift abschrift duplicata duplicado duplicaat duplicato reprint".split()
ORIGINAL = "original origineel originale".split()
PRINTED = "printed reprinted gedruckt ausgedruckt druckdatum imprime imprimee impreso afgedrukt stampato".split()
RECEIVED = """received scanned entered eingang eingegangen posteingang gescannt recu recue numerise recibido recibida
    escaneado ontvangen gescand ricevuto registrato""".split()
BOOKED = "posted booked gebucht comptabilise contabilizado geboekt".split()
PAID = "paid bezahlt paye acquittee pagado pagada betaald pagato pagata".split()
_STAMP_WORDS = frozenset(PAGE + COPY + DUPLICATE + ORIGINAL + PRINTED + RECEIVED + BOOKED + PAID)
HANDLED = [word for word in PRINTED + RECEIVED if word != "recu"]
"""A date beside one of these is not that of issue. `Reçu` is a French receipt's title too."""
_FILLERS = frozenset("on at of date am pm um von uhr datum le a sur de el op om van il di".split())
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

# These are sought without spaces, which OCR loses.
_NOTICE = re.compile(
    r"(?:donot|dont|notto|stop)pay|notbepaid|notforpayment|paymentstopped|nicht(?:be)?zahlen|zahlungsstopp|nepaspayer|"
    r"nopagar|nietbetalen|nonpagare|"
    r"(?:invoice|bill)(?:hasbeen|is|was)(?:now)?(?:cancell?ed|void|disputed|withdrawn|onhold|overdue|pastdue)|"
    r"(?:replaces|replacing|supersedes|corrects)(?:the|our|any)?(?:previous|earlier|original)?invoice|"
    r"ersetzt(?:die|unsere)?rechn|etremplacelafact|sustituyealafact|vervangt(?:de|onze)?fact|sostituiscelafatt|"
    r"notan?(?:tax|vat|valid)?invoice|keinerechnung|pasunefacture|geenfactuur|noesunafactura|remainsunpaid"
)
_NOTICE_WORD = re.compile(
    r"\b(?:cancell?ed|void(?:ed)?|disputed?|withdrawn|rejected|on hold|overdue|past due|replaces|supersede[sd]|fraud|"
    r"storn(?:o|iert)|ungultig|strittig|bestritten|reklamiert|gesperrt|abgelehnt|uberfallig|annulee?|contestee?|litige|"
    r"refusee?|anulad[ao]|impugnad[ao]|rechazad[ao]|geannuleerd|betwist|afgekeurd|annullat[ao]|contestat[ao])\b"
)
_MAX_HEADLINE_WORDS = 3
_URL = re.compile(r"https?://|www\.|\b[a-z][\w-]+\.[a-z]{2,6}/\w")
_PAYING = re.compile(r"pay|checkout|billing|stripe|mollie|zahl|paiement|regle[rm]|pag[aou]|betaa?l")


def is_stamp(words: Sequence[str], text: str) -> bool:
    """Whether these normalised words of `text` are stamp words with at most a date, a time or a count."""
    others = [word for word in words if word not in _STAMP_WORDS]
    return len(others) < len(words) and is_timestamp(others, text, counted=any(word in words for word in PAGE + COPY))


def is_timestamp(words: Sequence[str], text: str, *, counted: bool = False) -> bool:
    """Whether the words only say when. Numbers pass beside a month or in a time of day, or if they are `counted`."""
    dated = re.search(r"(?<!\d)\d\d?:\d\d", text) or any(word in MONTHS for word in words)
    numbers_pass = (counted or dated) and not re.search(r"(?<![\d.,])\d+[.,]\d\d(?![\d.,])", text)
    others = (word for word in words if not (word in _FILLERS or word in MONTHS or ISO_DATE.fullmatch(word)))
    return all(numbers_pass and re.fullmatch(r"\d\d?|20\d\d", word) for word in others)


def is_notice(text: str, *, enclosed: bool = False) -> bool:
    """Whether the text stops a payment. Terms of sale speak of disputes too, so an enclosure's word must head it."""
    folded = restore_letters(fold(text))
    word_counts = not enclosed or len(folded.split()) <= _MAX_HEADLINE_WORDS
    return bool(_NOTICE.search(compact(folded)) or (word_counts and _NOTICE_WORD.search(folded)))


def is_payment_link(text: str) -> bool:
    """Whether a line holds a URL and a word for paying, within the URL or beside it."""
    folded = fold(text)
    return bool(_URL.search(folded) and _PAYING.search(folded))
