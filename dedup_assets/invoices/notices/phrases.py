"""The phrases by which an invoice says that it is not to be paid, as patterns for folded text.

Within a pattern, the lines go from English through German, French, Spanish, Dutch and Italian to the other languages.
"""

import re

from dedup_assets.invoices.invoice import NotOwed
from dedup_assets.invoices.notices.wording import INVOICE_WORD, any_of

_TITLE = rf"(?:(?:tax|vat|sales|commercial) )?(?:{INVOICE_WORD}|credit note|copy|original|duplicate|kopie|copi[ae])"
_STATE = r"(?:(?:payment |invoice |zahlungs|betaal)?(?:status|statut|estado|stato|etat))"
_THIS = (
    rf"(?:this|diese[rs]?|cette|ce|la presente|est[ae]|deze|dit|quest[ao]) (?:tax )?(?:{INVOICE_WORD}|do[ck]ument\w?)"
)
_CARD = (
    r"(?:(?:credit|debit|company|corporate) )?card|visa|master card|maestro|amex|american express|paypal|stripe|"
    r"(?:apple|google|amazon) pay|(?:kredit|ec-?|giro)(?:karte|card)|carte(?: bancaire| bleue| de credit)?|cb|"
    r"tarjeta|creditcard|ideal|carta(?: di credito)?|cartao|karta|kartou|kort"
)
_DEBIT = (
    r"(?:sepa[- ]?)?(?:direct[- ]?debit|auto[- ]?pay|automatic (?:payment|debit|withdrawal)|pre-?authori[sz]ed debit|"
    r"ach debit|gocardless|(?:basis|firmen)?-?lastschrift\w*|bankeinzug|einzugsermachtigung|abbuchung|lsv|"
    r"prelevement(?: automatique| sepa| bancaire)?|domiciliacion(?: bancaria)?|(?:recibo|adeudo) (?:domiciliado|"
    r"directo)|"
    r"(?:automatische )?incasso|domiciliering|addebito (?:diretto|sdd|in conto|su conto)|sdd|rid|domiciliazione|"
    r"debito dire[c]?to|polecenie zaplaty|inkasem|autogiro|betalingsservice|avtalegiro|suoraveloitus)"
)
_DD = r"d[/.]?d(?![./-]mm| in favou?r| payable)"
"""Short for direct debit where a way of payment is named, unless it is a date's pattern or a demand draft."""
_PAID = (
    r"paid|settled|bezahlt|beglichen|payee?|acquittee?|reglee?|pagad[ao]|cobrad[ao]|betaald|voldaan|pagat[ao]|"
    r"saldat[ao]|quietanzata|pag[ao]|zaplacon[oa]|oplacon[oa]|uhrazeno|zaplaceno|betald|betalt|maksettu"
)
_CANCELLED = (
    r"cancell?ed|void(?:ed)?|withdrawn|superseded|storniert|ungultig|annulee?|anulad[ao]|geannuleerd|vervallen|"
    r"annullat[ao]|stornat[ao]|anulowan[oa]|stornovano|makulerad|annulleret|mitatoity"
)


def _mark(words: str) -> re.Pattern[str]:
    """The words alone, or with a title, a label for the state, or thanks. They may be spaced out, as in `P A I D`."""
    after = r"in full|with thanks|thank you|thanks|only|on|am|le|el|op|il|at"
    return any_of(rf"(?:(?:{_TITLE}|{_STATE}|fully|already|bereits|deja) )?(?:{words})(?: (?:{_TITLE}|{after}))*")


TITLE = any_of(rf"{_TITLE}(?: (?:no|nr|n|number))?(?: [a-z]{{1,3}})?", r"thank you|thanks|do not pay")
THIS_INVOICE = any_of(_THIS)
MARKS = {
    NotOwed.PRO_FORMA: _mark(r"pro forma(?: only)?|draft|entwurf|brouillon|provisoire|borrador|bozza|d r a f t"),
    NotOwed.ADVICE: _mark(
        r"advice (?:note|only)|(?:despatch|dispatch|delivery|shipping) advice|(?:for )?(?:your )?information only|"
        r"for information purposes only|nur zur information|pour information|solo informativ[ao]|ter informatie"
    ),
    NotOwed.CUSTOMS_ONLY: _mark(r"customs (?:invoice|only)|zollrechnung|facture douaniere|douanefactuur"),
    NotOwed.CANCELLED: _mark(rf"{_CANCELLED}|v o i d|c a n c e l l? e d"),
    NotOwed.PAID: _mark(rf"(?!pago|paga\b|paye\b|regle\b)(?:{_PAID})|p a i d|pour acquit|betrag erhalten"),
    NotOwed.DIRECT_DEBIT: _mark(_DEBIT),
}
WAYS_TO_PAY = any_of(r"(?:ways|how) to pay|payment (?:options|methods)|zahlungsmoglichkeiten|moyens de paiement")
UNTICKED = re.compile(r"[☐□?]|\[ ?\]|__")
OFFICE_USE = any_of(r"office use|approved|authori[sz]ed|checked|gepruft")
NOTHING = any_of(r"nil|none|nothing|zero")
EMPTY_VALUE = re.compile(r"no|nein|non|nee|nil|none|n/a|[-_.☐□ ]+")

STATEMENTS = {
    NotOwed.PRO_FORMA: any_of(
        r"not an? (?:(?:valid|final|official) )?(?:tax|vat|gst|fiscal|valid|final) (?:invoice|document)|not an invoice",
        rf"(?:this|{_THIS}) is (?:only )?a (?:pro[- ]?forma|draft)|^pro[- ]?forma(?: ?[:-] [a-z]+| for) [a-z]+",
        r"(?:tax|vat) invoice (?:(?:will|to) follow|will be issued (?:on|upon) (?:receipt of )?payment)",
        r"(?:ist|dies|stellt) keine rechnung|^keine rechnung|berechtigt nicht zum vorsteuerabzug",
        r"(?:n'est|ne constitue) pas une facture|ne (?:vaut pas|tient pas lieu de) facture",
        r"no (?:es|constituye) (?:una )?factura|no (?:es )?valid[ao] como factura|sin (?:valor|validez) fiscal",
        r"is geen (?:btw-?)?factuur|non (?:e|costituisce) (?:una )?fattura|nao (?:e uma|serve de) fatura",
    ),
    NotOwed.ADVICE: any_of(
        r"(?:do not|don't) pay(?= *(?:$|[.!,:*)-]|this|from this|against this|on this))|not for payment|^advice only",
        r"not an? (?:bill|(?:request|demand) for payment|payment request)",
        r"no payment (?:is )?(?:due|required|needed|necessary)|nothing (?:further |more )?to pay",
        rf"{_THIS} is (?:\w+ )?for (?:your )?(?:information|records?)(?: purposes)? only",
        r"(?:bitte )?nicht (?:be)?zahlen(?= *(?:$|[.!,*-]))|nicht uberweisen|keine zahlungsaufforderung",
        r"ne pas (?:payer|regler)|no pagar|niet (?:te )?betalen(?= *(?:$|[.!,*-]))|non pagare|neplatte",
    ),
    NotOwed.CUSTOMS_ONLY: any_of(
        r"for customs(?: (?:clearance|valuation|declaration))?(?: purposes?| use)? only|only for customs",
        r"values? (?:is |are )?(?:\w+ )?for customs purposes?|(?:^|of |have |has )no commercial value",
        r"nur (?:fur|zu) (?:den )?zoll\w*|ohne handelswert",
        r"valeur (?:uniquement )?(?:pour la|en) douane (?:uniquement|seulement)|uniquement pour la douane",
        r"sans valeur commerciale|sin valor comercial|(?:solo|unicamente) (?:para|a) (?:efectos|"
        r"fines) (?:de )?aduan\w+",
        r"(?:alleen|uitsluitend) voor (?:de )?douane\w*|(?:solo (?:ai|a|per)|ai soli) fini doganali",
    ),
    NotOwed.CANCELLED: any_of(
        rf"(?:{_THIS}|^{INVOICE_WORD}) (?:has been|is|was|wurde|ist|a ete|est|ha sido|queda|esta|e stata|e) "
        rf"(?:now |hereby |hiermit |null and )?(?:{_CANCELLED}|replaced by|credited in full)",
        r"^(?:cancell?ed and )?(?:replaced|superseded) by invoice|^ersetzt durch rechnung",
    ),
    NotOwed.DIRECT_DEBIT: any_of(
        rf"(?:collected|taken|debited|paid|payable|settled|collect\w*|take|collection)\b.{{0,60}}\b(?:by|via|"
        rf"through) (?:{_DEBIT}|{_DD})",
        rf"(?:you(?:'re| are)? pay(?:ing)?|^payment(?: is)?) (?:by|via) {_DEBIT}",
        rf"{_DEBIT} (?:payment )?(?:of \S+ )?(?:(?:will be|is) (?:taken|collected|processed|scheduled|made)|"
        r"will (?:leave|go out|come out))",
        rf"(?:by|via|through|with) your {_DEBIT}|^{_DEBIT} (?:date|on|due|erfolgt|am|le)|(?:die|der) {_DEBIT} erfolgt",
        r"we(?: will|'ll| shall) (?:collect|take|debit|draw)\b.{0,40}\bfrom your (?:\w+ )?(?:account|bank|card)",
        r"(?:will be|is being) (?:automatically )?(?:debited|deducted|drafted|withdrawn|taken|collected) "
        r"(?:automatically )?from your (?:\w+ )?(?:account|bank|card)|we(?: will|"
        r"'ll) (?:automatically )?(?:debit your|charge your card)",
        r"(?:will be|is) (?:automatically (?:charged|debited|collected|paid)|"
        r"(?:charged|debited|collected|paid) automatically)",
        rf"will be charged to (?:your|the) (?:{_CARD})|(?:{_CARD})(?: on file)? will be charged(?= *(?:$|\.|on|for))",
        r"(?:wird|werden)\b.{0,120}\b(?:abgebucht|eingezogen|abbuchen|einziehen)",
        rf"(?:buchen|ziehen)\b.{{0,140}}\b(?:ab|ein)(?=[.,]|$)|(?:zahlung|erfolgt) (?:per|durch|mittels) {_DEBIT}",
        rf"(?:sera|seront|est) (?:automatiquement )?(?:prelevee?s?|debitee?s?)|(?:reglement|paiement) par {_DEBIT}",
        r"(?:montant|total|somme) (?:\w+ )?prelevee?|prelevee? (?:le|a partir du)",
        r"(?:se (?:cargara|adeudara|cobrara)|sera (?:cargad|adeudad)[ao]) (?:\w+ ){0,3}en (?:su|la|tu) cuenta|"
        r"domiciliad[ao] en (?:su|la) cuenta",
        r"(?:wordt|worden|zal)\b.{0,100}\b(?:afgeschreven|geincasseerd)|(?:wij|we) (?:incasseren|"
        r"schrijven\b.{0,80}\baf)",
        r"(?:sara|verra|viene) addebitat[ao] (?:\w+ )?(?:sul|su|in) (?:\w+ )?(?:conto|c/c)",
        rf"(?:dras|trekkes|traekkes|betales) (?:\w+ )?(?:via|med) {_DEBIT}",
    ),
}
PAID = any_of(
    # `Pago` is "paid" in Portuguese. In Spanish it is "payment", and `paga` is "pay": they name a way to pay.
    rf"(?!paga (?:en|con|online)|pago (?:en|con(?! tarjeta)|online))"
    rf"(?:{_PAID}) (?:in full|with thanks|online|(?:by|via|with|using|per|mit|par|en|con|met|tramite|in) (?:\w+ )?"
    rf"(?:{_CARD}|cash|che(?:que|ck)|bank|bacs|transfer|wire|especes|virement|efectivo|transferencia|contanti|"
    rf"bonifico))",
    rf"(?:has been|was|already|fully|bereits|wurde|deja|a ete|ya|ha sido|reeds|is al|gia|e stat[ao]) (?:{_PAID})",
    rf"(?:{_THIS}|^{INVOICE_WORD}) (?:is|ist|est|esta|e) (?:{_PAID})",
    rf"(?:per|mit|via|bar) (?:(?:{_CARD}) )?(?:bezahlt|beglichen|gezahlt)|(?:bereits|"
    rf"wurde)\b.{{0,40}} (?:bezahlt|beglichen)",
    r"payment (?:has been |was )?received(?: in full| with thanks|\W+ thank\w*|\.?$)|received (?:with thanks|in full)",
    rf"^(?:charged|billed) to (?:your )?(?:{_CARD})|^(?:{_PAID}) (?:on|am|le|el|op|il) .{{0,20}}\b(?:{_CARD})",
    r"payment (?:has been |was )?(?:taken|processed|completed|successful|confirmed)|you(?:'ve| have) paid",
    r"we have received (?:your |full )?payment|dankend erhalten|(?:paiement|reglement) recu|pago recibido",
    rf"(?:has been|was) charged to (?:your|the) (?:{_CARD})|(?:{_CARD}) (?:has been|was) charged",
)
REFUNDED = any_of(
    r"(?:has been|was|already) refunded|refunded to|(?:wurde|bereits)\b.{0,60}\b(?:zuruck)?erstattet",
    r"a ete remboursee?|ha sido reembolsad[ao]|is (?:terugbetaald|teruggestort)|e stat[ao] rimborsat[ao]",
)
CONDITION = any_of(
    r"if|unless|until|till|once|when|where|whether|should(?! not)|provided|in case|in the event|otherwise",
    r"falls|wenn|sofern|soweit|sollten?|solange|sobald|bis (?:zur|sie|der|die)|gegenstandslos|si|jusqu\w*|sauf|en cas",
    r"hasta|en caso|salvo|indien|als u|mocht|totdat|zolang|tenzij|se (?:non|ha|avete|gia|il|la)|qualora|fino a\w*",
)
OFFER = any_of(
    r"can|could|may|also|(?<!on )or|set up|sign up|switch|why|prefer|wish|like|accept\w*|customers|late|interest",
    r"kann|konnen|auch|oder|\w*zinsen|mahn\w+|pouvez|peut|aussi|ou|penalites?|interets?|puede|tambien|intereses",
    r"kunt|kan|ook|puo|anche|oppure|interessi",
)
"""In the same clause, these make it an offer, or a threat."""
DENIAL = any_of(r"not|never|no longer|cannot|\w+n't|nicht|pas|niet|non")
TERMS = any_of(
    r"must|shall|to be|will be|after|before|within|terms|payable|invoices|please (?:ensure|pay)|ignore|disregard",
    r"nicht|muss|doit|etre|debe|ser|moet|dient|deve|essere",
)
"""The sentence says how it is to be paid, and not that it has been."""

METHOD_LABEL = re.compile(
    r"(?:payment(?: (?:method|type|terms|mode))?|method of payment|terms|paid (?:by|via|with)|"
    r"zahl(?:ungs)?(?:art|weise|methode)|"
    r"zahlungsbedingung(?:en)?|(?:mode|moyen|conditions) de (?:paiement|reglement)|reglement|(?:forma|metodo|"
    r"medio) de pago|"
    r"betaal(?:wijze|methode)|betalingswijze|(?:(?:modalita|metodo|tipo) (?:di )?)?pagamento|forma de pagamento|"
    r"(?:sposob|forma) platnosci|(?:forma|zpusob) uhrady|betalningssatt|betalingsmetode|maksutapa)[ :-]+"
    r"(?:(?:net )?\d+ ?(?:days?|tagen?|jours|dias|dagen|giorni|gg)(?: nett?o?)?[ ,:-]+)?"
    r"(?:(?:by|via|per|par|monthly) )?"
)
METHODS = {NotOwed.PAID: any_of(_CARD), NotOwed.DIRECT_DEBIT: any_of(_DEBIT, _DD)}
CHOICE = re.compile(
    r"\b(?:or|and|oder|ou|o|of|accepted|available|no|transfer|bacs|che(?:que|ck)|cash)\b|, [a-z]|@|/[a-z]"
)

DUE_LABEL = any_of(
    r"(?:(?:total )?(?:amount|balance)|total) (?:now )?(?:due|payable|owing|to pay)|(?:left|still) to pay|to pay",
    r"(?:amount|balance) (?:outstanding|remaining)|remaining (?:amount|balance)",
    r"(?:offener|falliger|zu zahlender) betrag|(?:noch )?zu zahlen|restbetrag|zahlbetrag",
    r"(?:reste|net|solde|total|montant) a (?:payer|regler)|(?:solde|montant|restant) du",
    r"(?:total |importe )?(?:a pagar|pendiente)|(?:nog |totaal )?te (?:betalen|voldoen)|(?:netto |"
    r"totale )?(?:da|a) pagare",
    r"(?:(?:po)?zostalo |razem )?do zaplaty|(?:zbyva |celkem )?k uhrade|att betala|a betale|maksettava\w*",
)
PAYMENT_LABEL = any_of(
    rf"(?:less:? )?(?:(?:amount|total|already|bereits|deja|montant|importe|reeds|gia|"
    rf"importo) )?(?!pag[ao]\b)(?:{_PAID})",
    r"(?:less:? )?(?:(?:card |online )?payments? (?:received|made|applied)|amount received)|less:? payments?|"
    r"zahlung erhalten",
)
NO_PAYMENT = any_of(r"within|before|late|after|discount|overdue|past|previous|last|days|if")
EARLIER_BALANCE = any_of(
    r"(?:previous|prior|last|opening) (?:\w+ )?(?:balance|bill|invoice|statement)|(?:brought|carried|balance) forward",
    r"balance b/?f(?:wd)?|saldovortrag|alter saldo|(?:letzte|vorherige)r? rechnung|solde (?:precedent|anterieur)",
    r"facture precedente|(?:saldo|factura) anterior|vorige? (?:saldo|factuur)|(?:saldo|fattura) precedente",
)
OTHER_PAYMENT = any_of(
    r"deposit|advance|part|partly|partial\w*|instal+ment|retainer|previous\w*|last|earlier|"
    r"prior|on your behalf|by us",
    r"expenses?|disbursements?|fees?|duty|postage|freight|carriage|tax|vat",
    r"anzahlung\w*|abschlag\w*|teil\w+|acomptes?|anticipo|a cuenta|aanbetaling|voorschot|acconto|bollo",
)
"""The sentence is about something else than the payment of the whole invoice."""
