"""What mail programs and lists write around a person's words, in the main European languages.

Patterns match text that `folding.fold` has been applied to. A missing phrase only leaves some furniture in a body.
"""

import re

from dedup_assets.text.folding import fold


def _any_of(phrases: str) -> str:
    return f"(?:{'|'.join(re.escape(fold(each.strip())) for each in phrases.split(','))})"


_WROTE = """wrote, writes, said, schrieb, schreibt, a écrit, escribió, ha scritto, schreef, escreveu, skrev, kirjoitti,
    napisał, napisała, napisał(a), pisze, napsal, napsala, napsal(a), napísal, a scris, írta, va escriure, ha escrit,
    писал, писал(а), написал, написал(а), пишет, έγραψε"""
_FROM = "from, von, de, da, van, från, fra, od, lähettäjä, feladó, de la, от, από"
_OTHER_LABELS = """sent, date, to, cc, bcc, subject, reply-to, importance, gesendet, datum, an, kopie, kopie (cc),
    betreff, antwort an, envoyé, à, pour, objet, sujet, copie à, répondre à, enviado, enviado el, enviada, enviada em,
    fecha, para, asunto, assunto, data, inviato, oggetto, verzonden, aan, onderwerp, skickat, till, kopia, ämne, sendt,
    dato, til, kopi, emne, wysłano, wysłane, do, dw, temat, odesláno, komu, předmět, lähetetty, vastaanottaja, aihe,
    отправлено, дата, кому, копия, тема"""
_ANOTHER_MAIL = """original message, forwarded message, begin forwarded message, ursprüngliche nachricht,
    originalnachricht, original-nachricht, weitergeleitete nachricht, anfang der weitergeleiteten nachricht,
    message d'origine, message original, message transféré, début du message réexpédié, début du message transféré,
    mensaje original, mensaje reenviado, inicio del mensaje reenviado, messaggio originale, messaggio inoltrato,
    inizio messaggio inoltrato, oorspronkelijk bericht, origineel bericht, doorgestuurd bericht,
    begin doorgestuurd bericht, mensagem original, mensagem encaminhada, mensagem reencaminhada,
    ursprungligt meddelande, vidarebefordrat meddelande, oprindelig meddelelse, opprinnelig melding,
    alkuperäinen viesti, wiadomość oryginalna, oryginalna wiadomość, původní zpráva, исходное сообщение"""
_CLOSINGS = """regards, best regards, kind regards, warm regards, with kind regards, best, all the best, best wishes,
    cheers, sincerely, yours sincerely, yours faithfully, mit freundlichen grüßen, mit freundlichen grüssen,
    freundliche grüße, freundliche grüsse, viele grüße, beste grüße, liebe grüße, gruß, grüße, mfg, cordialement,
    bien cordialement, bien à vous, salutations, meilleures salutations, saludos, un saludo, saludos cordiales,
    atentamente, cordiali saluti, distinti saluti, saluti, met vriendelijke groet, met vriendelijke groeten, groeten,
    cumprimentos, com os melhores cumprimentos, atenciosamente, med vänliga hälsningar, med vänlig hälsning,
    med venlig hilsen, med vennlig hilsen, mvh, ystävällisin terveisin, pozdrawiam, z poważaniem, s pozdravem,
    с уважением"""
_THANKS = "thanks, many thanks, thank you, danke, vielen dank, merci, gracias, grazie, bedankt, obrigado, obrigada"
_SENT_FROM = """sent from, sent from my, get, von meinem, gesendet von, gesendet von meinem, envoyé de mon,
    envoyé depuis mon, envoyé à partir de, obtenir, enviado desde, enviado desde mi, obtener, inviato da,
    inviato dal mio, verstuurd vanaf mijn, verzonden vanaf mijn, enviado do meu, skickat från min, sendt fra min,
    wysłane z"""
_OF_LISTS = """unsubscri, un/subscri, subscribed to, subscription info, mailing list, mailing-list, mailinglist,
    listinfo, majordomo, list archive, list maintainer, additional commands, to view this discussion,
    to post to this group, visit this group, for more options, abmeld, abbestell, austragen, abonniert,
    liste de diffusion, désabonn, désinscri, êtes abonné, lista de correo, lista de distribución, darse de baja,
    estás suscrito, disiscri, uitschrijven, afmelden, mailinglijst, lista de discussão"""
_OF_BUSINESS = """invoice, order, booking, ticket, ref, reference, password, pin, code, passcode, meeting, agenda,
    deadline, due, rechnung, bestellung, auftrag, passwort, termin, facture, commande, factura, pedido, fattura, ordine,
    factuur"""
_CONNECTIVES = """on at am pm um uhr le el las la il giorno alle ore op om heeft het volgende geschreven em no dia as
    den kl klo dne dnia w o godz in message mailto behalf of im auftrag von re aw fw fwd wg tr sv gmt utc cet cest
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun"""

ATTRIBUTION = re.compile(rf"(?:^|.*\W)(?:{_any_of(_WROTE)}|het volgende geschreven)(?:\W.{{0,160}})?:|.*@.*> ?:")
"""As in "On 1 June, A wrote:" and "Am 1. Juni schrieb A:"."""
BANNER = re.compile(rf"[-_ ]*{_any_of(_ANOTHER_MAIL)}[-_ :]*")
FROM_FIELD = re.compile(rf"\*?{_any_of(_FROM)} ?:")
FIELD = re.compile(rf"\*?(?:{_any_of(_FROM)}|{_any_of(_OTHER_LABELS)}) ?:")
RULE = re.compile(r"[-_=*~+ ]{8,}|---+")
INTRODUCING_WORDS = frozenset(
    re.findall(r"\w+", fold(f"{_WROTE} {_FROM} {_OTHER_LABELS} {_ANOTHER_MAIL} {_CONNECTIVES}"))
)

CLOSING = re.compile(rf"{_any_of(_CLOSINGS)}[,.!]?")
THANKS = re.compile(rf"{_any_of(_THANKS)}[,.!]?")
SENT_FROM_DEVICE = re.compile(
    rf"{_any_of(_SENT_FROM)} (?:iphone'a|iphone|ipad|android|blackberry|(?:samsung )?galaxy|outlook|(?:yahoo )?mail)"
    r"(?: (?:for|fur|pour|para|per|voor) (?:ios|android|windows|iphone))?(?: (?:gesendet|device|smartphone))?\.?"
    r"(?: ?<https?://\S+>)?"
)
POSTSCRIPT = re.compile(r"\W?(?:p\.? ?p?\.? ?[sd]|n\.? ?b|note|update|edit)\b")
OF_BUSINESS = re.compile(rf"\b{_any_of(_OF_BUSINESS)}\b")
"""A line with one of these is no part of a signature, however short."""
OF_LISTS = re.compile(_any_of(_OF_LISTS))
LIST_ADDRESS = re.compile(r"/listinfo\b|[-+](?:unsubscribe|leave)(?:-\S+)?@|majordomo@")
"""Only a list's software writes these."""
