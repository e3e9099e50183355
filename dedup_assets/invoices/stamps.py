"""What is put on an invoice after it was issued: stamps, which change nothing, and notices, which stop a payment."""

import re
from collections.abc import Sequence

from dedup_assets.invoices.dates import MONTHS
from dedup_assets.invoices.spelling import compact, fold, with_letters

_COUNTED_WORDS = "copy kopie copie copia kopia page seite blatt pagina blad strona sida"
"""Stamps that a small number may follow, as in `Page 1 of 2`."""
_STAMP_WORDS = f"""{_COUNTED_WORDS} duplicate original reprint reprinted printed received scanned entered posted booked
    paid duplikat zweitschrift abschrift gedruckt ausgedruckt druckdatum eingang eingegangen posteingang gescannt gebucht
    bezahlt duplicata imprime imprimee recu recue numerise comptabilise paye payee acquittee
    duplicado impreso recibido recibida escaneado contabilizado pagado pagada
    duplicaat origineel afgedrukt ontvangen gescand geboekt betaald
    duplicato originale stampato ricevuto registrato pagato pagata"""
_FILLER_WORDS = "on at of date am pm um von uhr datum le a sur de el op om van il di"
_COUNTED, _STAMPS, _FILLERS = (frozenset(each.split()) for each in (_COUNTED_WORDS, _STAMP_WORDS, _FILLER_WORDS))
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"(?<!\d)\d\d?:\d\d")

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


def is_stamp(words: Sequence[str], text: str) -> bool:
    """Whether these values of words, which stand in `text`, are stamp words with at most a date, a time or a count."""
    others = [word for word in words if word not in _STAMPS]
    return len(others) < len(words) and is_date(others, text, counted=not _COUNTED.isdisjoint(words))


def is_date(words: Sequence[str], text: str, *, counted: bool = False) -> bool:
    """Whether they say no more than when. Numbers pass beside a month or in a time of day, or if they are `counted`."""
    numbers_pass = counted or _TIME.search(text) or any(word in MONTHS for word in words)
    priced = re.search(r"(?<![\d.,])\d+[.,]\d\d(?![\d.,])", text)
    return all(
        word in _FILLERS
        or word in MONTHS
        or is_full_date(word)
        or (numbers_pass and not priced and re.fullmatch(r"\d\d?|20\d\d", word))
        for word in words
    )


def is_full_date(word: str) -> bool:
    return bool(_DATE.fullmatch(word))


def is_notice(text: str, *, enclosed: bool = False) -> bool:
    """Terms of sale speak of disputes and cancelling too, so in an enclosure one word counts only as a headline."""
    folded = with_letters(fold(text))
    word_counts = not enclosed or len(folded.split()) <= _MAX_HEADLINE_WORDS
    return bool(_NOTICE.search(compact(folded)) or (word_counts and _NOTICE_WORD.search(folded)))
