"""The phrases by which a file that was not read as an invoice may still ask for money, as patterns for folded text."""

import re

from dedup_assets.invoices.notices.wording import INVOICE_WORD, any_of

_BILL = (
    r"(?:e-?)?(?:invoice|billing statement|(?<=your )bill|(?<=new )bill|(?<=latest )bill|(?<=monthly )bill|"
    r"credit note|fee note|payment request|request for payment|zahlungsaufforderung|betaalverzoek|"
    r"\w*rechnung|gutschrift|facture|factura|\w*factuur|fattura|bolletta|fatura|faktur[aeuy]n?|lasku)"
)
_HEADING_END = r"(?: ?[-:#(/].*| (?:no|nr|n|number|ref|for|fur|pour|\d)\b.*|[ .]+\S*\d\S*)?"

# These three are for text that is not folded.
BILL_AS_NOUN = re.compile(
    r"\b(?:bill|BILL)\b|\bBill(?= #?(?!20\d\d\b)[A-Z-]{0,4}\d)|(?<=Your )(?:[A-Z]\w* ){1,2}Bill\b"
)
"""`Bill` with a capital is a person or a law, unless it has a number or stands in a heading of the reader's own."""
CURRENCY_SIGNS = ("€", "£", "¥", "₹", "円", "元", "EUR", "GBP", "USD", "CHF", " euros", " Euro ", " kr.", " zł", " Kč")
AMOUNT = re.compile(r"[.,$](?:(?<=\d[.,])(?:\d\d(?![\d%]|[.,:/]\d)|-)|(?<=\$) ?\d)")
INVOICE_TITLE = any_of(
    rf"(?:(?:tax|vat|sales|final|interim) )?(?!bills?$){INVOICE_WORD}"
    r"(?: ?(?:no|nr|n|number|nummer))?[ .:#°]*(?:\S*\d\S*)?"
)
DEMAND_TITLE = any_of(
    r"(?:[\w'-]+ ){0,4}(?:(?:rent|rates?|charge|tax|payment|fee|premium|levy) (?:demand|bill|request)|demand notice|"
    r"(?:demand|application|request|requisition|certificate|notice) (?:for|of) (?:\w+ )?(?:payment|rent|fees?)|"
    r"pay(?:ment)? (?:application|claim|certificate|notice)|progress (?:claim|billing)|note of (?:fees|charges)|"
    r"(?:premium|renewal|fee|rates|dues|assessment|billing|penalty charge) (?:notice|note|statement)|notice to pay|"
    r"notice of assessment|capital call|call for funds|debit (?:note|memo)|expenses? claim|"
    r"zahlungsaufforderung|zahlungsanforderung|\w*(?:gebuhren|beitrags|steuer|kosten|abgaben)bescheid|kostennote|"
    r"abschlagsanforderung|\w+abrechnung|appel de (?:fonds|loyers?|charges|cotisations?|prime)|avis d'echeance|"
    r"avis (?:d'imposition|de paiement|des sommes a payer)|demande (?:de paiement|d'acompte)|note de debit|"
    r"(?:requerimiento|solicitud|carta|aviso) de (?:pago|cobro)|minuta de honorarios|betaalverzoek|betalingsverzoek|"
    r"aanslag\w*|\w{3,}nota|declaratie|(?:avviso|richiesta|cartella) di pagamento|notula)" + _HEADING_END
)
OTHER_TITLE = any_of(
    r"(?:[\w&'-]+ ){0,4}(?:agreement|contract|lease|terms (?:and|&) conditions|quot(?:e|ation)|estimate|proposal|"
    r"tender|order(?: form| confirmation)?|price list|catalog(?:ue)?|newsletter|manual|handbook|report|budget|minutes|"
    r"pay ?slip|remittance(?: advice)?|payment (?:advice|confirmation)|policy|certificate|bank statement|"
    r"delivery note|\w*vertrag|angebot|"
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
PAYING = any_of(
    r"pay(?! (?:\w+ )?attention)|payments?(?! terms)|payable|be paid|(?<!in )due(?! to)|owe[sd]?|liable|"
    r"look forward to receiving|owing|arrears|overdue",
    r"remit\w*|settle(?:ment)?|bank transfer|claimed|zahlbar|\w*zahl(?:en|ung)|fallig\w*|uberweis\w+|entrichten|"
    r"begleichen",
    r"payer|paiement|regler|reglement|exigible|pag(?:ar|ue|o|are|amento)|abon(?:ar|e)|versa(?:re|mento)",
    r"betal(?:en|ing|ning|as?|es?)|voldoen|over te maken|zaplat\w+|platnos\w+|uhrad\w+|splatnos\w+|maksa\w+",
)
CHARGE = any_of(
    r"rents?|rates|fees?|premiums?|subscriptions?|dues|charges?|instal+ments?|levy|tax|fine|retention|valuation|"
    r"account",
    r"payment of|costs of|royalt(?:y|ies)|disbursements|\w*(?:miete|pacht|"
    r"gebuhr(?:en)?|beitrag|pramie|steuer|honorar|forderung)|loyers?|cotisations?",
    r"honoraires|prime|taxe|alquiler|cuotas?|honorarios|tasa|huur|contributie|premie|canone|affitto|quota|onorario",
)
DEADLINE = any_of(
    r"(?:by|before|no later than|on|due|bis(?: zum)?|am|avant le|antes del?(?: dia)?|voor|uiterlijk|entro(?: il)?) "
    r"(?:the )?(?:\d\d?(?:st|nd|rd|th|er|[./-]\d| (?=[a-z]{3}))\w*|\w+ \d\d?(?=,))",
    r"(?:within|innerhalb(?: von)?|sous|en|binnen|entro) \d+ (?:\w+ )?(?:days|tagen|jours|dias|dagen|giorni)",
    r"pay now|immediately|by return|sofort|umgehend",
)
BANK_DETAILS = any_of(
    r"iban|sort code|routing|bsb|bank details|(?<![\d-])\d\d-\d\d-\d\d,? \D{0,20}\d{8}|(?:che(?:que|ck))s?"
)
NO_CLAIM = any_of(
    r"thanks?|we(?: will|'ll| have| shall)? (?:pa(?:y|id)|received|refund\w*|credit\w*)|increas\w+|ris(?:e|es|ing)",
    r"chang(?:e|es|ed|ing)|is now(?! due| payable| overdue)|in credit|if|dank\w*|erhoh\w+|steig\w+|merci|"
    r"gracias|bedankt|grazie",
)
"""A sentence that thanks, gives notice of new prices, or tells of the writer's own payment."""
BALANCE_LABEL = any_of(r"(?:(?:new|closing|current|account) )?balance|saldo|solde")
DUE_LABEL = any_of(
    r"(?:[\w-]+ ){0,2}(?:amount|sum|total|balance|payment|rent|premium|fees?|net) (?:now )?(?:due|payable|owed|owing|"
    r"outstanding|claimed|applied for|to pay)(?: (?:now|by|on|this \w+))?|(?:gesamt|zahl|falliger )betrag|forderung"
)
TOTAL_LABEL = any_of(r"(?:grand |invoice )?total\w*|totaal\w*|summe|gesamt\w*|\w*betrag|montant|importe|importo|amount")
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
    rf"{_BILL}\b(?! [a-z]{{3,}}s\b).{{0,60}}\b(?:herunterladen|abrufen|ansehen|einsehen|downloaden|bekijken|"
    rf"downloaded|viewed|https?://\S+)",
    rf"(?:sent you an?|you have (?:received )?an?(?: new)?|^(?:subject: )?(?:your )?new|neue|nouvelle|nueva|"
    rf"nieuwe|nuova) {_BILL}(?! [a-z]+s\b)",
    rf"(?:link (?:to|for)|here is|here's) (?:your|the|our) (?:\w+ )?{_BILL}|^subject: {_BILL} \S*\d\S* from",
    rf"{_BILL} (?:now )?(?:available|ready|has been posted)",
)
"""A mail says that a bill is to be had somewhere else."""
ONE_BILL = any_of(
    rf"(?:your|new|1|ihre|votre|su|uw|tua) (?:\w+ )?{_BILL}(?! [a-z]+s\b)|{_BILL}[ _#:.-]*(?:no\.? ?|"
    rf"nr\.? ?)?[a-z-]{{0,4}}\d\w*"
)
BILL_SUBJECT = any_of(
    rf"(?:(?:fwd?|wg|tr): ?|\[[^]]*\] ?)*(?:(?!(?:on|about|of|for|re|zur?|sur|sobre|over)\b)[\w&'.-]+ ){{0,3}}{_BILL}"
    rf"(?:{_HEADING_END}| (?:from|von|vom|de|du|van|di)\b.*)"
)
"""The subject, once it is without dates and months, is a bill's title. `Query on invoice 12` is only about one."""
MONTH = any_of(
    r"jan(?:uary?)?|feb(?:ruary?)?|march|marz|april|ma[iy]|jun[ei]|jul[iy]|august|sept(?:ember)?|o[ck]t(?:ober)?|"
    r"nov(?:ember)?|de[cz](?:ember)?"
)
BILL_FILE = re.compile(rf"(?<![a-z]){_BILL}[\w .-]{{0,40}}\.(?:pdf|xml|docx?|xlsx?|zip)\b")
PAY_BUTTON = any_of(
    r"(?:re)?view (?:and|&) pay|pay (?:now|online)|make a payment|jetzt (?:be)?zahlen|payer maintenant|pagar ahora|"
    r"nu betalen|betaal nu|paga ora"
)
HOME_PAGE = re.compile(r"https?://[\w.-]+/?(?!\S)")
LINK = any_of(r"https?|click|(?:log|sign) ?in|link|portal|download|klicken|cliquez|klik")
NOT_YET = any_of(r"will|separately|received|paid|thanks? (?:you )?for (?:your|the) (?:payment|invoice)")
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
