import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.text.boilerplate import body
from dedup_assets.text.mail.furniture import MailText
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.office_files import structure_of
from dedup_assets_tests.mails import SENDER, mail, marked, reply

FIRST = "Dear all,"
SECOND = "The rent for the north quay is 4,500 EUR a month, and we do not accept a long-term discount."
THIRD = "Can we sign on Friday?"
ORIGINAL = f"{FIRST}\n\n{SECOND}\n\n{THIRD}"
AS_HTML = f"<p>{FIRST}</p><p>{SECOND}</p><div>{THIRD}</div>"


def body_of(text, *others, **options):
    """The body without the header fields."""
    structure = structure_of(mail(text, 2, **options))
    normalised = normalise(structure)
    held = [MailText(structure_of(each)).whole for each in others]
    normalised.omitted = MailText(structure).furniture(normalised.text, held)
    return body(normalised, {}).partition("+00:00")[2].strip()


def words(text):
    return text.replace(">", " ").split()


def outlook(sender, sent, to, subject, joint="\n"):
    fields = [f"{sender} {SENDER}", sent, f"{to} Board <board@example.org>", f"{subject} Lease"]
    return joint.join(fields)


ATTRIBUTIONS = [
    f"On Mon, Jun 1, 2026 at 9:01 AM {SENDER} wrote:",
    "On Mon, Jun 1, 2026 at 9:01 AM Harbour Office <\noffice@example.com> wrote:",
    "On 6/1/26 09:01, Harbour Office wrote:",
    f"Am Mo., 1. Juni 2026 um 09:01 Uhr schrieb {SENDER}:",
    f"Le lun. 1 juin 2026 à 09:01, {SENDER} a écrit\xa0:",
    f"El lun, 1 jun 2026 a las 9:01, {SENDER} escribió:",
    f"Il giorno lun 1 giu 2026 alle ore 09:01 {SENDER} ha\nscritto:",
    f"Op 1 jun. 2026 om 09:01 heeft {SENDER} het volgende geschreven:",
    f"Em seg., 1 de jun. de 2026 às 09:01, {SENDER} escreveu:",
    f"Den mån 1 juni 2026 kl 09:01 skrev {SENDER}:",
    "W dniu 1.06.2026 o 09:01, Harbour Office pisze:",
    f"2026-06-01 9:01 GMT+02:00 {SENDER}:",
]
HEADER_FIELDS = [
    "-----Original Message-----\n" + outlook("From:", "Sent: Monday, June 1, 2026 9:01 AM", "To:", "Subject:"),
    "________________________________\n" + outlook("Von:", "Gesendet: Montag, 1. Juni 2026 09:01", "An:", "Betreff:"),
    outlook("De :", "Envoyé : lundi 1 juin 2026 09:01", "À :", "Objet :"),
    outlook("Van:", "Verzonden: maandag 1 juni 2026 09:01", "Aan:", "Onderwerp:"),
    "---------- Forwarded message ---------\n" + outlook("From:", "Date: Mon, Jun 1, 2026", "To:", "Subject:"),
]
_LINE = ATTRIBUTIONS[0].replace("<", "&lt;")
_FIELDS = outlook("<b>From:</b>", "<b>Sent:</b> 01 June 2026 09:01", "<b>To:</b>", "<b>Subject:</b>", "<br>")
_FIELDS = _FIELDS.replace(" <office", " &lt;office").replace(" <board", " &lt;board")
STYLES = [
    *(("plain", f"Agreed.\n\n{each}\n{marked(ORIGINAL, 30)}") for each in ATTRIBUTIONS),
    *(("plain", f"Agreed.\n\n{each}\n\n{ORIGINAL}") for each in HEADER_FIELDS),
    ("plain", f"Agreed.\n{ATTRIBUTIONS[0]}\n{marked(ORIGINAL)}"),
    ("plain", f"{ATTRIBUTIONS[2]}\n{marked(ORIGINAL)}\nAgreed."),
    ("plain", "Agreed.\n\n" + marked(f"{ATTRIBUTIONS[0]}\n\n{ORIGINAL}")),
    ("plain", "> The rent [...] is 4,500 EUR a month\n\nAgreed."),
    (
        "plain",
        "> The rent for the north quay is 4,500 EUR a\nmonth, and we do not accept a long-term discount.\n\nAgreed.",
    ),
    ("html", f"<div>Agreed.</div><div><div>{_LINE}<br></div><blockquote>{AS_HTML}</blockquote></div>"),
    ("html", f"Agreed.<br><blockquote type=cite><div>{_LINE}</div><br>{AS_HTML}</blockquote>"),
    ("html", f"<p>Agreed.</p><hr><div id=divRplyFwdMsg>{_FIELDS}</div>{AS_HTML}"),
    ("html", f"<p>Agreed.</p><div>{_LINE}</div><blockquote><pre>{ORIGINAL}</pre></blockquote>"),
]


@pytest.mark.parametrize(("subtype", "text"), STYLES)
def test_a_quote_goes_only_if_the_other_mail_is_there(subtype, text):
    for original in (mail(ORIGINAL), mail(AS_HTML, subtype="html")):
        assert body_of(text, original, subtype=subtype) == "Agreed."
    alone = body_of(text, subtype=subtype)
    assert "4,500" in alone
    assert body_of(text, mail("Something else was said here."), subtype=subtype) == alone


def test_answers_between_the_lines_stay():
    text = f"{ATTRIBUTIONS[0]}\n> {SECOND}\nToo much.\n> {THIRD}\nFriday"
    assert body_of(text, mail(ORIGINAL)) == "Too much.\n\nFriday"


def test_an_indented_answer_stays_although_the_other_mail_has_its_word():
    text = f"<blockquote>{THIRD}</blockquote><ul><li>When<ul><li>Friday</ul></ul>"
    assert body_of(text, mail(ORIGINAL), subtype="html") == "When\n\nFriday"


def test_answers_in_an_unmarked_quote_stay_with_its_header_fields():
    text = f"See below.\n\n{HEADER_FIELDS[0]}\n\n{FIRST}\n\n{SECOND} [No!]\n\n{THIRD}\n\nFriday"
    kept = body_of(text, mail(ORIGINAL))
    assert kept.endswith(f"Subject: Lease\n\n{SECOND} [No!]\n\nFriday")


@pytest.mark.parametrize(
    ("old", "new"), [("not ", ""), ("4,500", "4.500"), ("4,500", "-4,500"), ("EUR", "$"), ("north", "North")]
)
def test_an_edited_paragraph_stays_whole(old, new):
    edited = SECOND.replace(old, new)
    kept = body_of(reply("As agreed.", f"{edited}\n\n{THIRD}", 30), mail(ORIGINAL))
    assert words(kept) == words(reply("As agreed.", edited))


def test_a_sentence_that_ends_like_an_attribution_stays():
    remark = "In 2026 we lost the permit because Harbour Office wrote:"
    assert body_of(f"{remark}\n> {THIRD}", mail(ORIGINAL)) == remark


@pytest.mark.parametrize(
    "ending",
    [
        "-- \nHarbour Office\nWe keep the boats afloat, come rain or shine.",
        "--\nHarbour Office\nQuay 4, 20457 Hamburg\n+49 40 555 0100",
        "Kind regards,\n\nHarbour Office\n\nHead of Leasing\n\nwww.example.com",
        "Mit freundlichen Grüßen\nHarbour Office",
        "Sent from my iPhone",
        "Von meinem iPad gesendet",
        "_______________________________________________\nBoard mailing list\nboard@example.org\n"
        "https://example.org/mailman/listinfo/board",
        "-- \nHarbour Office\n\n-- \nYou received this message because you are subscribed to the Google Groups"
        ' "Board" group.\nTo unsubscribe from this group, send an email to board+unsubscribe@example.org.',
    ],
)
def test_signatures_and_footers_go(ending):
    assert body_of(f"Agreed.\n\n{ending}") == "Agreed."
    assert body_of(f"{reply('Agreed.', ORIGINAL)}\n\n{ending}", mail(ORIGINAL)) == "Agreed."


@pytest.mark.parametrize(
    "text",
    [
        "Two things.\n\n--\n\nThe crane is broken.",
        "Two things.\n\n-- \nThe crane is broken.\n\nAnd the quay is closed until the end of the week.",
        "-- \nAll of it was typed here.",
        "Here it is.\n\nRegards\nInvoice 77\nTotal 450.00",
        "Thanks\nHarbour Office",
        "Hello.\n\n----------\nYour mailing list renews for 99 EUR.\nwww.example.org/listinfo",
        "Hello.\n\n----------\nThe meeting is at five.\nTo unsubscribe, write to board-unsubscribe@example.org",
        "Hello.\n\n----------\nPlease cancel the subscription of office@example.com",
        f"Look.\n\n{HEADER_FIELDS[4]}\n\n{THIRD}\n\n-- \nHarbour Office",
    ],
)
def test_what_may_be_content_stays(text):
    assert words(body_of(text)) == words(text)


@pytest.mark.parametrize(
    "after",
    [
        "P.S. Bring the keys.",
        "The gate closes at six, so do not be late.",
        "Total 45 EUR",
        "Order 4711 www.example.com",
        "https://example.com/files/plan",
    ],
)
def test_what_follows_a_signature_stays(after):
    assert body_of(f"Agreed.\n\nBest regards,\nHarbour Office\n\n{after}") == f"Agreed.\n\n{after}"


PIECES = [*ATTRIBUTIONS[:3], *HEADER_FIELDS[:2], FIRST, SECOND, THIRD, "", "", "co-", "e\u0301\u00ad", "• a  b\tc", ">"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(PIECES) | st.none()), max_size=12), st.booleans())
def test_no_word_goes_that_the_other_mail_lacks(lines, as_html):
    text = "\n".join("> " * depth + (f"own{at}x" if line is None else line) for at, (depth, line) in enumerate(lines))
    if as_html:
        text = text.replace("<", "&lt;").replace("\n", "<br>")
    kept = body_of(text, mail(ORIGINAL), subtype="html" if as_html else "plain")
    assert all(f"own{at}x" in kept for at, (_, line) in enumerate(lines) if line is None)
