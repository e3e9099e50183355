"""The type codes of e-invoices: UNTDID 1001 as far as EN 16931 allows it, and FatturaPA's TipoDocumento.

A code that is not here proves no kind. That includes three which EN 16931 allows: a data sheet (130) and a booking
aid (751) stand for a document of any kind, and a reversal of debit (457) is listed as an invoice but named as a credit.
"""

from dedup_assets.invoices.invoice import InvoiceKind

TAX_ONLY_CODES = frozenset("td16 td17 td18 td19 td20 td21 td22 td23 td27 td28 td29".split())
"""An Italian buyer files these to account for VAT. Any debt is on the supplier's own invoice."""

_CODES = {
    InvoiceKind.INVOICE: """71 80 82 84 102 202 203 204 211 218 219 295 326 331 380 382 383 385 386 387 388 390 393 394
        395 456 553 575 623 633 780 817 870 875 876 877 935 td01 td02 td03 td05 td06 td07 td09 td24 td25 td26""",
    InvoiceKind.CREDIT_NOTE: "81 83 261 262 296 308 381 396 420 458 502 503 532 td04 td08",
    InvoiceKind.CORRECTION: "384 471 472 473",
    InvoiceKind.SELF_BILLED: f"389 500 501 527 {' '.join(TAX_ONLY_CODES)}",
    InvoiceKind.PRO_FORMA: "325",
}
KIND_OF_CODE = {code: kind for kind, codes in _CODES.items() for code in codes.split()}
