import io
import struct
from email.message import EmailMessage

import compressed_rtf
import pytest
from asn1crypto import cms
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json
from PIL import Image
from tnefparse.mapi import IMESSAGE_SIG

from dedup_assets.formats.mail.headers import headers_of
from dedup_assets.formats.mail.mime import parse
from dedup_assets.records import MailHeaders
from dedup_assets_tests.formats.office_files import (
    compound_file,
    outlook_message,
    outlook_storage,
    proof_of,
    structure_of,
    text_of,
)

HEADERS = b"From: billing@example.com\nTo: accounts@example.org\nSubject: Bill\nMIME-Version: 1.0\n"
PDF = b"%PDF-1.7\r\n\0\xff\r"


def message(body="Please pay.", subject="Bill"):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "billing@example.com", "accounts@example.org", subject
    mail["Date"] = "Mon, 02 Mar 2026 10:00:00 +0100"
    mail.set_content(body)
    return mail


def with_file(content, content_type="application/pdf", **options):
    mail = message()
    mail.add_attachment(content, *content_type.split("/"), **options)
    return mail.as_bytes()


def png(width, height):
    Image.new("RGB", (width, height), "navy").save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def files_in(data):
    return [(member.name, member.skip[0] if member.skip else member.data) for member in structure_of(data).members]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_mail_says_who_wrote_to_whom_and_when(encoding):
    data = message(subject="Grüße aus Köln " * 6).as_string().encode(encoding)
    assert text_of(data).split("\n\n") == [
        "From: billing@example.com",
        "To: accounts@example.org",
        "Subject: " + ("Grüße aus Köln " * 6).strip(),
        "Date: 2026-03-02 09:00:00+00:00",
        "Please pay.",
    ]


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_the_way_a_mail_took_does_not_change_its_text(line_end):
    data = message().as_bytes()
    assert proof_of((b"Received: by relay\n" + data).replace(b"\n", line_end)) == proof_of(data)


def test_mails_that_differ_only_in_an_attachment_or_a_link_differ():
    assert proof_of(with_file(PDF, filename="a.pdf")) != proof_of(with_file(PDF + b"2", filename="a.pdf"))
    linked = HEADERS + b'Content-Type: text/html\n\n<a href="https://example.com/%d">Your bill</a>'
    assert proof_of(linked % 1) != proof_of(linked % 2)


def test_the_name_of_an_attachment_counts():
    assert proof_of(with_file(PDF, filename="draft.pdf")) != proof_of(with_file(PDF, filename="final.pdf"))


def test_lines_that_only_look_like_headers_are_kept():
    assert "Amount: 500" in text_of(b"From: a@example.com\nTo: b@example.com\nAmount: 500\n\nPlease pay.")
    assert structure_of(b"From: Sales\nTo: All staff\nSubject: Lunch\n\nAt noon.").media_type == "text/plain"


def test_the_html_version_is_read_and_files_in_either_are_found():
    mail = message("plain words")
    mail.add_alternative("<p>rich words</p>", subtype="html")
    mail.get_payload()[0].add_related(PDF, "application", "pdf", disposition="inline")
    assert text_of(mail.as_bytes()).endswith("+00:00\n\nrich words")
    assert files_in(mail.as_bytes()) == [("attachment.pdf", PDF)]


@pytest.mark.parametrize(
    ("size", "disposition", "skipped"),
    [((180, 60), "inline", True), ((300, 900), "inline", False), ((180, 60), "attachment", False)],
)
def test_only_small_pictures_in_the_body_are_logos(size, disposition, skipped):
    data = with_file(png(*size), "image/png", filename="image001.png", disposition=disposition, cid="<1>")
    assert files_in(data) == [("image001.png", "signature_logo" if skipped else png(*size))]


def test_a_forwarded_mail_keeps_its_bytes():
    inner = with_file(PDF, filename="a.pdf").replace(b"Subject: ", b"Subject:   ")
    parts = b"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: message/rfc822\n\n%s\n--b--\n"
    assert files_in(HEADERS + parts % inner) == [("attachment.eml", inner)]


def test_signed_mail_is_opened_and_encrypted_mail_is_flagged():
    inner = {"content_type": "data", "content": with_file(PDF, filename="a.pdf")}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    envelope = cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()
    mail = message()
    mail.set_content(envelope, "application", "pkcs7-mime", filename="smime.p7m")
    assert files_in(mail.as_bytes()) == [("a.pdf", PDF)]
    assert text_of(mail.as_bytes()).endswith("Please pay.")
    encrypted = structure_of(HEADERS + b"Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nx\n--b--\n")
    assert (encrypted.flags, encrypted.partial) == (["unreadable", "locked"], True)


def winmail(*attributes):
    """Each attribute has its level, its id and its bytes."""
    records = (struct.pack("<BII", level, key, len(value)) + value + b"\0\0" for level, key, value in attributes)
    return b"\x78\x9f\x3e\x22\1\0" + b"".join(records)


def tnef_properties(*properties):
    """Each property has its type, its id and its bytes."""
    records = (struct.pack("<HHII", *tag, 1, len(value)) + value + bytes(-len(value) % 4) for *tag, value in properties)
    return struct.pack("<I", len(properties)) + b"".join(records)


def winmail_with(kind, content):
    held = tnef_properties((kind, 0x3701, content))
    return winmail((2, 0x00069002, bytes(14)), (2, 0x00018010, b"a\0"), (2, 0x00069005, held))


@pytest.mark.parametrize("zeros", range(6))
def test_a_file_in_winmail_dat_keeps_its_last_bytes(zeros):
    content = PDF + bytes(zeros)
    assert files_in(with_file(winmail_with(0x102, content), filename="winmail.dat")) == [("a", content)]


def test_a_mail_inside_winmail_dat_is_read():
    texts = {0x0037: "Größe", 0x0C1F: "billing@example.com", 0x1035: "<m1@example.com>", 0x1000: "The first mail."}
    inner = winmail((1, 0x00069003, tnef_properties(*((0x1F, key, texts[key].encode("utf-16-le")) for key in texts))))
    packed = winmail_with(0x0D, IMESSAGE_SIG + inner)
    assert files_in(with_file(packed, filename="winmail.dat")) == [("a", inner)]
    assert text_of(inner) == "From: billing@example.com\n\nSubject: Größe\n\nThe first mail."
    assert structure_of(inner).mail.message_id == "<m1@example.com>"


@pytest.mark.parametrize(
    ("pages", "codec", "text"),
    [
        ({0x3FFD: 874}, "cp874", "ใบแจ้งหนี้"),
        ({0x3FFD: 950}, "cp950", "發票"),
        ({0x3FFD: 936}, "gbk", "發票"),
        ({0x3FFD: 932, 0x3FDE: 50220}, "cp932", "請求書①"),
        ({0x3FFD: 1251, 0x3FDE: 20866}, "cp1251", "Счёт"),
        ({0x3FFD: 1252, 0x3FDE: 65001}, "cp1252", "Größe €"),
        ({0x3FDE: 38598}, "cp1252", "Größe €"),
    ],
)
def test_an_outlook_message_is_read_in_its_code_page(pages, codec, text):
    def in_8_bit(storage):
        converted = {}
        for name, value in storage.items():
            if isinstance(value, dict):
                converted[name] = in_8_bit(value)
            elif name.endswith("001F"):
                converted[name[:-1] + "E"] = value.decode("utf-16-le").encode(codec)
            else:
                converted[name] = value.replace(b"\x1f\0", b"\x1e\0") if "properties" in name else value
        return converted

    bill = outlook_storage({0x3707: f"{text}.pdf", 0x3701: PDF}, 8)
    data = compound_file(in_8_bit(outlook_message(text, {0x1000: text, **pages}, [bill])))
    structure = structure_of(data)
    assert (structure.flags, structure.title, structure.blocks[-1].text) == ([], text, text)
    assert files_in(data) == [(f"{text}.pdf", PDF)]


@pytest.mark.parametrize(
    ("headers", "message_id", "ancestors"),
    [
        ("Message-ID: a@b\nIn-Reply-To: <c@\n d>", "<a@b>", ("<c@d>",)),
        (
            "Message-ID: <a@b>\nReferences: <a@b> <r@b>,<c@d>\nIn-Reply-To: <c@d>; from <x@y>",
            "<a@b>",
            ("<r@b>", "<c@d>"),
        ),
        ("Message-ID: <>\nIn-Reply-To: Your message of today\nDate: 31 Dec 9999 23:00 -0900", None, ()),
    ],
)
def test_ids_are_found_in_untidy_headers(headers, message_id, ancestors):
    found = structure_of(HEADERS + f"{headers}\n\nHello.".encode()).mail
    assert (found.message_id, found.ancestors) == (message_id, ancestors)


HEADER_PIECES = [b"<", b">", b"a@b", b" ", b"\n ", b"\xff", b"\0", b"=?utf-16?b?ANg=?=", b"1 Jan 1 00:00 +2359", b","]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(HEADER_PIECES), max_size=6).map(b"".join), min_size=5, max_size=5))
def test_any_headers_can_be_stored(values):
    names = (b"Message-ID", b"References", b"In-Reply-To", b"Date", b"From")
    stated = b"".join(b"%s: %s\n" % each for each in zip(names, values, strict=True))
    found = headers_of(parse(stated + b"\nHello."))
    assert json.decode(encoded := json.encode(found), type=MailHeaders) == found
    assert b"u0000" not in encoded
    assert found.message_id not in found.ancestors


def test_files_are_taken_out_of_winmail_dat():
    packed = winmail((2, 0x00069002, bytes(14)), (2, 0x00018010, b"a.pdf\0"), (2, 0x0006800F, PDF))
    assert files_in(with_file(packed, "application/ms-tnef", filename="winmail.dat")) == [("a.pdf", PDF)]
    assert files_in(with_file(packed[:9], "application/ms-tnef", filename="w.dat")) == [("w.dat", packed[:9])]


@pytest.mark.parametrize("depth", [60, 1200])
def test_parts_nested_without_end_are_refused(depth):
    parts = b"".join(b"Content-Type: multipart/mixed; boundary=b%d.\n\n--b%d.\n" % (n, n) for n in range(depth))
    assert structure_of(HEADERS + parts).flags == ["unreadable", "nested_too_deep"]


def test_a_mailbox_gives_each_mail_as_it_was_under_a_lasting_name():
    mails = [message("One.\n\nFrom here on.\n>From there.").as_bytes(), message("Two.").as_bytes()]
    escaped = [mail.replace(b"\n>From ", b"\n>>From ").replace(b"\nFrom ", b"\n>From ") for mail in mails]
    entries = [b"From billing@example.com Mon Mar  2 09:00:00 2026\n" + mail + b"\n" for mail in escaped]
    both = files_in(b"".join(entries))
    assert [content for _, content in both] == mails
    assert files_in(entries[1]) == both[1:]
    assert structure_of(b"".join(entries), members=1).flags == ["unreadable", "too_many_members"]


def test_an_outlook_message_has_fields_files_and_forwarded_mails():
    bill = outlook_storage({0x3707: "bill.pdf", 0x3701: PDF}, 8)
    logo = outlook_storage({0x3707: "logo.png", 0x3701: png(90, 30), 0x3712: "logo"}, 8)
    inner = outlook_message("Größe", {0x1000: "The first mail."}, [bill], header_size=24)
    forwarded = outlook_storage({0x3001: "First"}, 8, **{"__substg1.0_3701000D": inner})
    data = compound_file(outlook_message("Bill", {0x1013: b"<p>Please pay.</p>"}, [bill, logo, forwarded]))
    assert text_of(data).split("\n\n") == [
        "From: <billing@example.com>",
        "To: Accounts <accounts@example.org>",
        "Subject: Bill",
        "Date: 2026-03-02 09:00:00+00:00",
        "Please pay.",
    ]
    files = dict(files_in(data))
    assert files == dict(files_in(data))
    first = files.pop("First.eml")
    assert files == {"bill.pdf": PDF, "logo.png": "signature_logo"}
    assert (structure_of(first).title, files_in(first)) == ("Größe", [("bill.pdf", PDF)])
    assert text_of(first).endswith("The first mail.")


def test_an_outlook_body_in_rich_text_alone_is_read():
    body = compressed_rtf.compress(rb"{\rtf1\ansi Please {\b pay} 5 \'80.}")
    data = compound_file(outlook_message("Bill", {0x1009: body}))
    assert text_of(data).endswith("Please pay 5 €.")
    assert structure_of(data[:700]).flags == ["unreadable", "damaged"]


@pytest.mark.parametrize("parameters", [b"charset=x-unknown", b"name*=ut\0f-8''", b'a="' + b";" * 200_000], ids=len)
def test_a_garbled_body_does_not_cost_the_attachments(parameters):
    body = b"--b\nContent-Type: text/plain; %s\n\n%s\n" % (parameters, bytes(range(256)) * 4)
    bill = b"--b\nContent-Type: application/pdf\n\nbill\n--b--\n"
    data = HEADERS + b"Content-Type: multipart/mixed; boundary=b\n\n" + body + bill
    assert files_in(data) == [("attachment.pdf", b"bill")]


def test_a_reply_to_another_mail_is_another_mail():
    reply = "From: a@example.org\nSubject: Re: Order\nMessage-ID: <1@example.org>\nIn-Reply-To: <{}@example.com>\n\nYes"
    assert proof_of(reply.format(1).encode()) != proof_of(reply.format(2).encode())
