"""Tells which of the paragraphs that a source repeats are furniture: its menus, and its notices about itself.

Repetition and position cannot tell a footer from a warning that ends every page. So a paragraph is furniture only
if its wording shows it to be. Whatever is not recognised is stock text, and stays in the body.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

LABELS_AT_AN_EDGE, LABELS_INSIDE = 2, 3
"""So many different navigation labels make a menu, at a document's start or end and in mid-text."""
LONGEST_LABEL = 4
"""In words."""
LONGEST_PARAGRAPH = 500
"""In characters. A longer one is neither a line of a menu nor a notice."""
MENU_SHARE = 2 / 3
"""An entry of a menu is held by about as many documents as the menu is. A rarer one is a heading or a status."""

_SEPARATOR = re.compile(r"[|·•»›«‹]|\s[-–—/>]\s")
_SEPARATOR_OR_SENTENCE_END = re.compile(rf"{_SEPARATOR.pattern}|(?<=[.!?])\s")
_LABEL = re.compile(r"[^\W\d_][^\d.,:;!?\t]*")

# The words in which a site speaks of itself, in English, German, French, Spanish, Italian and Dutch. A phrase belongs
# here only if it cannot be a warning, a clause or a value: one that is missing merely leaves some furniture in a body.
# After a change, raise the learner's version, so that consumers hear of the new bodies.
_OF_SITES_ONLY = """
    home, homepage, home page, about, about us, contact us, main menu, navigation, blog, careers, faq, faqs, docs,
    downloads, forum, sitemap, site map, login, log in, logout, log out, sign in, sign up, sign out, cart, newsletter,
    rss, privacy policy, cookie policy, imprint, prev, learn more, read more,
    facebook, twitter, instagram, linkedin, youtube, pinterest,
    startseite, über uns, karriere, anmelden, warenkorb, impressum,
    accueil, à propos, nous contacter, actualités, panier, plan du site, mentions légales,
    inicio, quiénes somos, iniciar sesión, aviso legal, mapa del sitio,
    chi siamo, contatti, accedi, note legali,
    over ons, inloggen, winkelwagen
"""
_OF_FORMS_TOO = """
    contact, search, menu, news, shop, products, services, pricing, jobs, press, help, support, documentation, archive,
    archives, register, my account, basket, checkout, subscribe, privacy, terms, terms of use, terms of service, legal,
    accessibility, previous, next, share,
    kontakt, suche, menü, produkte, hilfe, datenschutz, datenschutzerklärung, agb,
    recherche, produits, connexion, contacto, buscar, noticias, productos, cerca, notizie, prodotti,
    zoeken, nieuws, producten
"""
SITE_LABELS = frozenset(label.strip() for label in _OF_SITES_ONLY.split(","))
"""The navigation labels that a bill, a contract or a form would hardly have."""
NAVIGATION_LABELS = SITE_LABELS | {label.strip() for label in _OF_FORMS_TOO.split(",")}
"""In lower case."""

_SITE = r"(?:web ?)?site"
_WORDS = r"(?: [^\s\d,;:]+)"
_NOTICES = (
    # Consent to cookies.
    rf"(?:we|(?:this|our) {_SITE})(?: \w+){{0,3}} uses?(?: \w+){{0,2}} cookies(?:,? (?:to|and|for|on|so|that)\b.*)?",
    r"by (?:continuing|using|browsing|clicking)\b.* (?:use of cookies|cookie policy)",
    r"(?:accept|reject|allow|manage)(?: all)? cookies|(?:accept|reject) all|cookie (?:settings|preferences)",
    r"(?:wir|diese (?:web)?s(?:ei|i)te) (?:verwende[nt]|nutz(?:en|t)) cookies\b.*",
    r"(?:nous utilisons|ce site(?: web)? utilise) des cookies\b.*",
    r"(?:utilizamos|usamos|este sitio(?: web)? (?:utiliza|usa)) cookies\b.*",
    r"(?:utilizziamo|questo sito(?: web)? (?:utilizza|usa))(?: i)? cookie\b.*",
    r"(?:wij gebruiken|we gebruiken|deze website gebruikt) cookies\b.*",
    # Finding one's way.
    r"(?:skip|jump) to (?:the )?(?:main )?(?:content|navigation|search|footer)|(?:back|return) to (?:the )?top",
    r"toggle (?:navigation|menu)|print this page|was this (?:page|article) helpful\?",
    r"zum inhalt springen|aller au contenu|saltar al contenido|vai al contenuto|naar de inhoud",
    rf"(?:please enable javascript|this {_SITE} (?:requires|needs) javascript){_WORDS}{{0,8}}",
    # Advertising itself.
    rf"(?:subscribe to|sign up (?:to|for)|join) (?:our|the)(?: \w+)? (?:newsletter|mailing list){_WORDS}{{0,8}}",
    r"(?:follow us|share this(?: page| article| post)?)(?: on [\w ,]{1,50})?:?|share on \w+",
    # How and when the page was made.
    r"(?:proudly powered|(?:web ?)?site (?:powered|built|designed)) by(?: \S+){1,3}|powered by wordpress",
    r"(?:this )?(?:page )?(?:was )?last (?:updated|modified|edited)(?: on)?:?(?: [^\W\d]+,?){0,2} \d[\d ,./:-]*"
    r"(?:[^\W\d]+,? \d[\d ,./:-]*){0,2}",
    r"all rights reserved|alle rechte vorbehalten|tous droits réservés|todos los derechos reservados",
    r"tutti i diritti riservati|alle rechten voorbehouden",
)
_NOTICE = re.compile("|".join(_NOTICES), re.IGNORECASE)
_COPYRIGHT = re.compile(r"(?:©|\([cC]\) (?=\d{4})|(?i:copyright) (?:\([cC]\) |(?=[©\dA-Z])))(?P<holder>.{0,120})")
_RIGHTS_RESERVED = re.compile("all rights reserved", re.IGNORECASE)
_WITHIN_A_NAME = frozenset({"and", "by", "for", "of", "the", "its", "affiliates", "contributors", "authors"})
_MOST_IN_CAPITALS = 3


def learned_furniture(paragraphs: Sequence[str], frequencies: Mapping[str, int]) -> set[int]:
    """Returns the positions of the furniture. `frequencies` has the document frequency of each repeated paragraph."""
    found: set[int] = set()
    if frequencies.keys().isdisjoint(paragraphs):
        return found
    for repeated, positions in groupby(range(len(paragraphs)), lambda at: paragraphs[at] in frequencies):
        if not repeated:
            continue
        run = list(positions)
        at_an_edge = run[0] == 0 or run[-1] == len(paragraphs) - 1
        found.update(_menus(paragraphs, run, frequencies, LABELS_AT_AN_EDGE if at_an_edge else LABELS_INSIDE))
        if at_an_edge:
            found.update(at for at in run if is_only_notices(paragraphs[at]))
    return found


def _menus(paragraphs: Sequence[str], run: list[int], frequencies: Mapping[str, int], fewest: int) -> Iterator[int]:
    """Yields the positions of menus: from the first navigation label to the last, and the single words beside them."""
    for _, positions in groupby(run, lambda at: bool(_labels(paragraphs[at]))):
        lines = list(positions)
        named = {at: known for at in lines if (known := NAVIGATION_LABELS.intersection(_labels(paragraphs[at])))}
        found = {label for known in named.values() for label in known}
        if len(found) < fewest or found.isdisjoint(SITE_LABELS):
            continue
        first, last = min(named), max(named)
        while first > lines[0] and " " not in paragraphs[first - 1]:
            first -= 1
        while last < lines[-1] and " " not in paragraphs[last + 1]:
            last += 1
        least = MENU_SHARE * min(frequencies[paragraphs[at]] for at in named)
        yield from (at for at in range(first, last + 1) if frequencies[paragraphs[at]] >= least)


@lru_cache(4_096)
def _labels(paragraph: str) -> tuple[str, ...]:
    """Returns the labels that a paragraph consists of, in lower case; none if it has a figure or a sentence in it."""
    if len(paragraph) > LONGEST_PARAGRAPH:
        return ()
    labels = _parts(_SEPARATOR, paragraph.casefold())
    if not all(map(_LABEL.fullmatch, labels)):
        return ()
    if len(labels) == 1 and labels[0] not in NAVIGATION_LABELS:
        # Links in a row often have nothing but spaces between them.
        words = labels[0].split()
        known = len(NAVIGATION_LABELS.intersection(words))
        if known >= LABELS_AT_AN_EDGE and 2 * known > len(words):
            return tuple(words)
    return tuple(labels) if all(len(label.split()) <= LONGEST_LABEL for label in labels) else ()


@lru_cache(4_096)
def is_only_notices(paragraph: str) -> bool:
    """Tells whether a paragraph is notices, with nothing but names and navigation labels between them."""
    if len(paragraph) > LONGEST_PARAGRAPH:
        return False
    parts = [part.rstrip(".!") for part in _parts(_SEPARATOR_OR_SENTENCE_END, paragraph)]
    others = [part for part in parts if not _is_notice(part)]
    return len(others) < len(parts) and all(part.casefold() in NAVIGATION_LABELS or _is_name(part) for part in others)


def _is_name(text: str) -> bool:
    return bool(_LABEL.fullmatch(text)) and text.istitle() and 2 <= len(text.split()) <= LONGEST_LABEL


def _parts(separator: re.Pattern[str], paragraph: str) -> list[str]:
    return list(filter(None, map(str.strip, separator.split(paragraph))))


def _is_notice(sentence: str) -> bool:
    """Tells whether a sentence, given without its full stop, is wholly a copyright line, cookie banner or the like."""
    if line := _COPYRIGHT.fullmatch(sentence):
        return _names_a_holder(_RIGHTS_RESERVED.sub("", line["holder"]))
    return _NOTICE.fullmatch(sentence) is not None


def _names_a_holder(text: str) -> bool:
    """Tells whether the text is only names, years and an address. Other words, or many capitals, make it a clause."""
    words = [word for word in (each.strip(",;:()") for each in text.split()) if word.isalpha()]
    named = all(word[0].isupper() or word in _WITHIN_A_NAME for word in words)
    return named and sum(map(str.isupper, words)) <= _MOST_IN_CAPITALS
