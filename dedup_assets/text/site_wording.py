"""The words in which a site or a publisher speaks of itself, in English, German, French, Spanish, Italian and Dutch.

A phrase belongs here only if it cannot be a warning, a clause or a value. One that is missing merely leaves some
furniture in a body. After a change, raise the learner's version, so that consumers hear of the new bodies.
"""

import re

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


def is_notice(sentence: str) -> bool:
    """Tells whether a sentence, given without its full stop, is wholly a copyright line, cookie banner or the like."""
    if line := _COPYRIGHT.fullmatch(sentence):
        return _names_a_holder(_RIGHTS_RESERVED.sub("", line["holder"]))
    return _NOTICE.fullmatch(sentence) is not None


def _names_a_holder(text: str) -> bool:
    """Tells whether the text is only names, years and an address. Other words, or many capitals, make it a clause."""
    words = [word for word in (each.strip(",;:()") for each in text.split()) if word.isalpha()]
    named = all(word[0].isupper() or word in _WITHIN_A_NAME for word in words)
    return named and sum(map(str.isupper, words)) <= _MOST_IN_CAPITALS
