"""Currencies: their minor units, the signs that stand for them, and the countries that use them."""

import re
from collections.abc import Iterator
from functools import cache

from dedup_assets.text.dates import parse_locale

_COUNTRIES = """
EUR:AT,BE,CY,DE,EE,ES,FI,FR,GR,HR,IE,IT,LT,LU,LV,MC,MT,NL,PT,SI,SK GBP:GB USD:US,PR CAD:CA AUD:AU NZD:NZ SGD:SG
HKD:HK MXN:MX ARS:AR CLP:CL COP:CO BRL:BR PEN:PE CHF:CH,LI SEK:SE NOK:NO DKK:DK ISK:IS PLN:PL CZK:CZ HUF:HU RON:RO
TRY:TR INR:IN PKR:PK LKR:LK MYR:MY IDR:ID PHP:PH THB:TH VND:VN JPY:JP CNY:CN KRW:KR TWD:TW ZAR:ZA NGN:NG KES:KE
EGP:EG MAD:MA TND:TN AED:AE SAR:SA QAR:QA KWD:KW BHD:BH OMR:OM JOD:JO ILS:IL UAH:UA RUB:RU
"""
OF_COUNTRY = {country: entry[:3] for entry in _COUNTRIES.split() for country in entry[4:].split(",")}
IN_USE = frozenset(OF_COUNTRY.values())
"""Rarer codes, such as `ALL` and `TOP`, are more often words."""

_SIGN_TABLE = """
€:EUR euro:EUR euros:EUR eur:EUR £:GBP ₤:GBP sterling:GBP $:USD,CAD,AUD,NZD,SGD,HKD,MXN,ARS,CLP,COP,TWD us$:USD $us:USD
u$s:USD ca$:CAD c$:CAD can$:CAD $ca:CAD a$:AUD au$:AUD nz$:NZD s$:SGD sg$:SGD hk$:HKD mx$:MXN nt$:TWD r$:BRL
¥:JPY,CNY ￥:JPY,CNY 円:JPY yen:JPY 元:CNY,TWD rmb:CNY ₩:KRW 원:KRW ₹:INR rs:INR,PKR,LKR rupees:INR,PKR,LKR rm:MYR
ringgit:MYR rp:IDR ₱:PHP ฿:THB ₫:VND ₺:TRY ₪:ILS ₦:NGN ₽:RUB ₴:UAH zł:PLN kč:CZK lei:RON sfr:CHF kr:SEK,NOK,DKK,ISK
usd:USD gbp:GBP chf:CHF kd:KWD ksh:KES руб:RUB грн:UAH Ft:HUF TL:TRY Fr:CHF R:ZAR e:EUR
"""
SIGNS = {sign: tuple(codes.split(",")) for sign, codes in (entry.split(":") for entry in _SIGN_TABLE.split())}
"""A sign that is listed with a capital counts only as it is listed: `ft` are feet."""
_LETTER = r"[^\W\d_]"
_ONE_LETTER = r"\bR(?= ?\d[\d ,]{0,14}[.,]\d\d\b)|(?<=[.,]\d\d )e(?![\w-]| [^\W\d])"
"""The rand, and what TeX's euro sign is read as. Both count only beside a price."""
_MENTION = re.compile(
    rf"(?<!{_LETTER})(?:[A-Za-z]{{1,3}}\$|\$(?:US|CA)\b|{_LETTER}{{2,8}}(?!{_LETTER}))|{_ONE_LETTER}|[^\x00-#%-~]"
)


@cache
def minor_units() -> dict[str, int]:
    """The number of decimals of each ISO 4217 code. Replaced currencies still turn up in archives."""
    from iso4217 import Currency  # slow to import

    return {each.code: each.exponent for each in Currency if each.exponent is not None} | {"BGN": 2, "HRK": 2}


def decimals_of(currency: str | None) -> int:
    return minor_units().get(currency or "", 2)


def find_currencies(text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """The span of each code or sign, and the currencies that it can stand for. Some codes are words too (`ALL`)."""
    for match in _MENTION.finditer(text):
        word = match[0]
        sign = word[-1] if word.endswith("$") else word
        codes = (word,) if word in minor_units() else SIGNS.get(word.lower()) or SIGNS.get(sign)
        if codes:
            yield match.start(), match.end(), codes


def country_of_locale(locale: str | None) -> str | None:
    """The locale's country. A language alone names one only if it has one main one."""
    language, country = parse_locale(locale)
    by_language = {"SV": "SE", "DA": "DK", "NB": "NO", "CS": "CZ", "JA": "JP", "KO": "KR", "ZH": "CN"}
    own = language if language in ("DE", "FR", "ES", "IT", "NL", "PT", "PL", "FI", "NO", "HU", "RO", "TR") else None
    return country or by_language.get(language, own)
