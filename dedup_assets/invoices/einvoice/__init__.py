"""Reads e-invoices: UBL, CII (Factur-X, XRechnung, ZUGFeRD 2), ZUGFeRD 1 and FatturaPA."""
