"""The phrases by which a file that was not read as an invoice may still ask for money, as patterns for folded text."""

import re

from dedup_assets.invoices.notices.wording import INVOICE_WORD, any_of

_BILL = (
    r"(?:e-?)?(?:invoice|(?<=your )bill|(?<=new )bill|(?<=latest )bill|(?<=monthly )bill|credit note|fee note|"
    r"\w*rechnung|gutschrift|facture|factura|\w*factuur|fattura|bolletta|fatura|faktur[aeuy]n?|lasku)"
)
_HEADING_END = r"(?: ?[-:#(/].*| (?:no|nr|n|number|ref|for|fur|pour|\d)\b.*|[ .]+\S*\d\S*)?"

# These two are for text that is not folded.
CURRENCY_SIGNS = ("€", "£", "¥", "₹", "円", "元", "EUR", "GBP", "USD", "CHF", " euros", " Euro ", " kr.", " zł", " Kč")
AMOUNT = re.compile(r"[.,$](?:(?<=\d[.,])(?:\d\d(?![\d%]|[.,:/]\d)|-)|(?<=\$) ?\d)")
INVOICE_TITLE = any_of(
    rf"(?:(?:tax|vat|sales|final|interim) )?(?!bills?$){INVOICE_WORD}"
    r"(?: ?(?:no|nr|n|number|nummer))?[ .:#°]*(?:\S*\d\S*)?"
)
DEMAND_TITLE = any_of(
    r"(?:[\w-]+ ){0,4}(?:(?:rent|rates?|charge|tax|payment|fee|premium|levy) (?:demand|bill|request)|demand notice|"
    r"(?:demand|application|request|requisition|certificate|notice) (?:for|of) (?:\w+ )?(?:payment|rent|fees?)|"
    r"pay(?:ment)? (?:application|claim|certificate|notice)|progress (?:claim|billing)|note of (?:fees|charges)|"
    r"(?:premium|renewal|fee|rates|dues|assessment|billing|penalty charge) (?:notice|note|statement)|notice to pay|"
    r"notice of assessment|capital call|call for funds|debit (?:note|memo)|expenses? claim|"
    r"zahlungsaufforderung|zahlungsanforderung|\w*(?:gebuhren|beitrags|steuer|kosten|abgaben)bescheid|kostennote|"
    r"abschlagsanforderung|\w+abrechnung|appel de (?:fonds|loyers?|charges|cotisations?|prime)|avis d'echeance|"
    r"avis (?:d'imposition|de paiement|des sommes a payer)|demande (?:de paiement|d'acompte)|note de debit|"
    r"(?:requerimiento|solicitud|carta|aviso) de (?:pago|cobro)|minuta de honorarios|betaalverzoek|betalingsverzoek|"
    r"aanslag\w*|\w*nota|declaratie|(?:avviso|richiesta|cartella) di pagamento|notula)" + _HEADING_END
)
OTHER_TITLE = any_of(
    r"(?:[\w&'-]+ ){0,4}(?:agreement|contract|lease|terms (?:and|&) conditions|quot(?:e|ation)|estimate|proposal|"
    r"tender|order(?: form| confirmation)?|price list|catalog(?:ue)?|newsletter|manual|handbook|report|budget|minutes|"
    r"pay ?slip|remittance(?: advice)?|payment (?:advice|confirmation)|bank statement|delivery note|\w*vertrag|angebot|"
    r"bestellung|preisliste|zahlungsavis|contrat|devis|commande|contrato|presupuesto|pedido|\w*overeenkomst|offerte|"
    rf"contratto|preventivo|ordine)(?:{_HEADING_END}| (?:of|between|with) .*)"
)
"""What has sums, and often terms of payment, but is no bill."""
REQUEST = any_of(
    r"(?:please|kindly|ask(?: that)? you(?: to)?|grateful if you [wc]ould|could you(?: please)?) (?:\w+ )?"
    r"(?:pay(?! (?:\w+ )?attention)|remit|settle|transfer|wire|(?:arrange|make|send|forward|let us have) (?:\w+ ){0,2}"
    r"(?:payment|remittance|che(?:que|ck)))",
    r"(?:uberweisen|zahlen|begleichen|entrichten) sie|bitten\b.{0,80}\b(?:uberweis|zahl|begleich|ausgleich)\w+",
    r"(?:veuillez|merci de|prions de|invitons a)\b.{0,30}\b(?:regler|payer|verser|virer|reglement)",
    r"(?:rogamos|debera?|sirvase|por favor)\b.{0,30}\b(?:abon\w+|pag\w+|ingres\w+|transfi?er\w+)",
    r"(?:verzoeken|gelieve|graag)\b.{0,100}\b(?:over te maken|overmaken|te betalen|te voldoen)",
    r"(?:prega|preghiamo|invitiamo)\b.{0,40}\b(?:versare|pagare|saldare|pagamento|bonifico)",
)
FALLS_DUE = any_of(
    r"(?:is|are|falls?|becomes?|now) (?:now )?(?:due|payable) (?:on|by|for payment|before|immediately|now)|"
    r"(?:is|are) now (?:due|payable)|you (?:now )?owe|you (?:must|need to|are required to) pay|"
    r"we (?:hereby )?apply for",
    r"(?:payment|remittance) (?:of \S+ )?(?:is (?:due|required|requested)|must (?:reach|be (?:made|received)))",
    r"(?:ist|sind|wird)\b.{0,60}\b(?:fallig|zu (?:zahlen|entrichten|uberweisen))",
)
DUE_LABEL = any_of(
    r"(?:[\w-]+ ){0,2}(?:amount|sum|total|balance|payment|rent|premium|fees?|net) (?:now )?(?:due|payable|owed|owing|"
    r"outstanding|claimed|applied for|to pay)(?: (?:now|by|on|this \w+))?|(?:gesamt|zahl|falliger )betrag|forderung"
)
TOTAL_LABEL = any_of(r"(?:grand |invoice )?total\w*|totaal\w*|summe|gesamt\w*|\w*betrag|montant|importe|importo|amount")
PAYMENT_DETAILS = any_of(
    r"iban|sort code|routing|bsb|(?:payment )?due date|pay(?:able)? by|payment (?:reference|terms)|zahlbar|fallig\w*",
    r"echeance|vencimiento|vervaldatum|scadenza",
)
DUNNING = any_of(
    r"overdue|past due|unpaid|outstanding|arrears|not (?:yet )?(?:been paid|received (?:your )?payment)",
    r"\w*mahnung|zahlungserinnerung|uberfallig\w*|noch offen|impayee?s?|relance|impagad[ao]s?|vencid[ao]s?",
    r"\w*herinnering|openstaande?|sollecito|scadut[aeio]|insolut[aeio]",
)
BILL = any_of(_BILL)
ELSEWHERE = any_of(
    rf"{_BILL}\b.{{0,70}}\b(?:is|ist|steht|liegt|est|esta|staat|e|has been|wurde)\b.{{0,50}}\b(?:ready|available|"
    r"issued|generated|online|waiting|due|bereit\w*|verfugbar|abrufbar|erstellt|disponi[bv]\w+|prete|lista|klaar|"
    r"beschikbaar|pronta)",
    r"(?:view|download|pay|open|access|see|retrieve|consulte[rz]|telecharge[rz]|voir|ver|descarg\w+|"
    r"consult[ae]r?|bekijk|"
    rf"scarica\w*|visualizza\w*) (?:(?:and|or|&) \w+ )?(?:(?:your|the|this|votre|la|su|tu|uw|je|de|"
    rf"tua) ){{0,2}}(?:\w+ )?{_BILL}",
    rf"{_BILL}\b.{{0,60}}\b(?:herunterladen|abrufen|ansehen|einsehen|downloaden|bekijken|downloaded|viewed|"
    rf"https?://\S+)",
    rf"(?:sent you an?|you have (?:received )?an?(?: new)?|^(?:subject: )?(?:your )?new|neue|nouvelle|nueva|"
    rf"nieuwe|nuova) {_BILL}",
    rf"(?:link (?:to|for)|here is|here's) (?:your|the|our) (?:\w+ )?{_BILL}|^subject: {_BILL} \S*\d\S* from",
)
"""A mail says that a bill is to be had somewhere else."""
ANY_TIME = any_of(r"any ?time|always|24/7|paperless|will be|once|when|jederzeit|a tout moment|altijd|siempre|sempre")
ATTACHED = any_of(
    r"attached|attaching|enclosed|anbei|im anhang|beigefugt|ci-jointe?|adjunt\w+|bijlage|bijgevoegd|allegat[ao]"
)
REPLY = re.compile(r"(?:re|aw|antw|r|sv|odp):")
QUOTATION = re.compile(
    r"^>|^(?:from|von|de|van|da): |(?:wrote|schrieb\b.*|a ecrit ?|escribio|schreef\b.*|ha scritto):$"
)
ANY_BILL = any_of(INVOICE_WORD)
TAX_LABEL = any_of(r"vat|gst|hst|(?:sales )?tax|mwst|ust|\w+steuer|tva|iva|btw|moms|mva|alv|dph")
