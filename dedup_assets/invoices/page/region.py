"""Where an invoice comes from, which decides the order of its dates and what its `$` or `kr` is."""

import re
from collections.abc import Iterable
from functools import lru_cache

from dedup_assets.invoices.currencies import OF_COUNTRY
from dedup_assets.invoices.page.layout import TextLine

_STATES = """AL AK AZ AR CA CO CT DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK
    OR PA RI SC SD TN TX UT VT VA WA WV WI WY"""
_WRITTEN = {
    "US": rf"[A-Za-z],? (?:{'|'.join(_STATES.split())}),? \d{{5}}(?!\d)|, DE \d{{5}}$|\bU\.?S\.?A\b|\bEIN\b|, US$",
    "GB": r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\bUK\b",
    "CA": r"\b[A-Z]\d[A-Z] \d[A-Z]\d\b|\b(?:HST|QST|TVQ)\b",
    "AU": r"\bA[BC]N\b|\b(?:NSW|VIC|QLD|WA|SA|TAS|ACT),? \d{4}\b",
    "IN": r"\bGSTIN\b",
    "SG": r"\bUEN\b",
    "MX": r"\bRFC\b",
    "CL": r"\bR\.?U\.?T\b",
    "AR": r"\bCUIT\b",
    "BR": r"\bCNPJ\b",
    "ES": r"\b[CN]\.?I\.?F\b[.: ]{1,3}(?:[A-Z]-?\d{7}[\dA-J]|\d{8}-?[A-Z])\b",
    "PL": r"\bNIP\b",
    "DK": r"\bCVR\b",
    "NO": r"\bMVA\b",
    "CH": r"\bCHE-\d{3}",
}
_NAMED = {
    "US": "united states|new york|california|texas|florida|illinois|san francisco|los angeles|chicago|seattle",
    "GB": "united kingdom|england|scotland",
    "CA": "canada|ontario|quebec|british columbia|alberta|toronto|montreal|vancouver",
    "AU": "australia|sydney|melbourne|brisbane",
    "NZ": "new zealand|auckland",
    "SG": "singapore",
    "HK": "hong kong",
    "MY": r"malaysia|sdn\.? ?bhd|kuala lumpur|selangor|johor|jalan",
    "IN": "india",
    "IE": "ireland",
    "ZA": "south africa",
    "MX": "(?<!new )mexico",
    "CO": "colombia",
    "DE": "deutschland|germany|amtsgericht",
    "AT": "osterreich|austria",
    "CH": "schweiz|suisse|switzerland",
    "FR": "france|siret",
    "BE": "belgie|belgique|belgium",
    "NL": "nederland|netherlands|kvk",
    "ES": "espana|spain",
    "IT": r"italia|italy|partita iva|p\. ?iva",
    "PT": "portugal",
    "PL": "polska|poland",
    "SE": "sverige|sweden|bankgiro|f-skatt",
    "NO": "norge|norway",
    "DK": "danmark|denmark",
    "FI": "finland|suomi|y-tunnus",
    "CZ": "ceska republika|czech|czechia|praha",
    "HU": "magyarorszag|hungary|adoszam",
    "BR": "brasil|brazil",
    "AR": "argentina",
    "CL": "chile",
    "TW": "taiwan",
    "JP": "japan|tokyo|請求書|領収書",
    "CN": "china|发票",
}
_DIALLED = "44GB 49DE 33FR 34ES 39IT 31NL 32BE 41CH 43AT 45DK 46SE 47NO 48PL 351PT 353IE 358FI 52MX 60MY 61AU 64NZ 65SG"
_DIALLED += " 81JP 86CN 852HK 91IN 92PK 27ZA"
_CODES = {entry[:-2]: entry[-2:] for entry in _DIALLED.split()}
_BY_WRITING = re.compile("|".join(f"(?P<{country}>{pattern})" for country, pattern in _WRITTEN.items()))
_BY_NAME = re.compile(rf"\b(?:{'|'.join(f'(?P<{country}>{pattern})' for country, pattern in _NAMED.items())})\b")
_BY_PHONE = re.compile(rf"\+ ?\(?({'|'.join(_CODES)})[\d ()-]{{7}}")
_BY_PREFIX = re.compile(r"\b([A-Z]{2})(?: ?U?\d{8,12}(?:B\d\d)?\b|\d\d ?[A-Z\d]{4} ?\d{4})")
"""VAT numbers and IBANs."""
_BY_DOMAIN = re.compile(r"(?:@|www\.)[\w.-]{1,60}\.([a-z]{2})\b(?![.\w])")


def countries_in(lines: Iterable[TextLine]) -> set[str]:
    return {country for line in lines for country in _countries_of(line.text, line.folded)}


@lru_cache(maxsize=4096)
def _countries_of(text: str, folded: str) -> frozenset[str]:
    """A line is asked about up to four times, and a supplier prints most lines on every invoice."""
    found = {match.lastgroup for match in (*_BY_WRITING.finditer(text), *_BY_NAME.finditer(folded))}
    found.update(_CODES[code] for code in _BY_PHONE.findall(text))
    found.update(_BY_PREFIX.findall(text))
    found.update("GB" if code == "uk" else code.upper() for code in _BY_DOMAIN.findall(folded) if code != "co")
    return frozenset(country for country in found if country and country in OF_COUNTRY)
