import random
from base64 import b64encode, encodebytes
from email.message import EmailMessage

import pytest
from asn1crypto import cms

from dedup_assets import formats

XML = b'<p:FatturaElettronica xmlns:p="urn:p">text</p:FatturaElettronica>'


def der(content):
    inner = {"content_type": "data", "content": content}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    return cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()


def ber(content):
    """As a program that streams writes it: without lengths, and with the content in pieces."""
    pieces = b"".join(b"\x04%c%s" % (len(it), it) for it in (content[:9], content[9:]))
    signed, data = (cms.ContentType(name).dump() for name in ("signed_data", "data"))
    inner = b"\x30\x80" + data + b"\xa0\x80\x24\x80" + pieces + bytes(6)
    return b"\x30\x80" + signed + b"\xa0\x80\x30\x80\x02\x01\x01\x31\x00" + inner + b"\x31\x00" + bytes(6)


def pem(data):
    return b"-----BEGIN PKCS7-----\r\n" + encodebytes(data).replace(b"\n", b"\r\n") + b"-----END PKCS7-----\r\n"


def read(data):
    return formats.read(data, formats.ReadOptions())


@pytest.mark.parametrize("spell", [bytes, b64encode, encodebytes, pem, lambda data: b64encode(data).rstrip(b"=")])
@pytest.mark.parametrize(("pack", "repeats"), [(ber, 1), (der, 2), (der, 10), (der, 2000)])
def test_the_signed_file_is_unpacked(spell, pack, repeats):
    structure = read(spell(pack(XML * repeats)))
    assert (structure.container, [each.data for each in structure.members]) == (True, [XML * repeats])


@pytest.mark.parametrize("spell", [bytes, encodebytes])
def test_what_cannot_be_opened_is_flagged(spell):
    encrypted = der(XML * 9).replace(b"\x01\x07\x02", b"\x01\x07\x03", 1)
    for data, cause in (der(XML * 9)[:300], "damaged"), (encrypted, "locked"):
        assert read(spell(data)).flags == ["unreadable", cause]
    assert read(der(None)).flags == ["unreadable", "empty"]


@pytest.mark.parametrize("subtype", ["pkcs7-mime", "pkcs7-signature", "octet-stream"])
@pytest.mark.parametrize("alone", [False, True])
def test_it_is_taken_from_a_mail_under_any_label(subtype, alone):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "billing@alder.example", "Fattura"
    (mail.set_content if alone else mail.add_attachment)(der(XML), "application", subtype, filename="a.xml.p7m")
    (member,) = read(mail.as_bytes()).members
    assert (member.skip, member.data in (XML, der(XML))) == (None, True)


def test_damage_gives_a_member_or_a_flag():
    rng = random.Random(1)
    for _ in range(300):
        data = bytearray(rng.choice([der, ber])(XML))
        data[rng.randrange(15, len(data))] = rng.randrange(256)
        structure = read(bytes(data))
        assert structure.members or "unreadable" in structure.flags
