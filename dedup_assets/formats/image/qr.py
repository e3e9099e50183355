"""Decodes the QR codes in a picture that ask for a payment: Swiss QR-bills, and EPC codes (GiroCode)."""

import re

import zxingcpp
from PIL import Image

from dedup_assets.records import QrCode

_PAYMENT = re.compile(rb"(?:\xef\xbb\xbf)?(?:SPC|BCD)\r?\n")


def read_payment_codes(picture: Image.Image, page: int) -> list[QrCode]:
    found = zxingcpp.read_barcodes(
        picture.convert("L"), zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode), try_invert=False
    )
    payloads = dict.fromkeys(each.bytes for each in found)
    return [QrCode(payload, page) for payload in payloads if _PAYMENT.match(payload)]
