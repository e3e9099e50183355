"""Makes mails, and quotes them as mail programs do."""

import textwrap
from email.message import EmailMessage

SENDER = "Harbour Office <office@example.com>"


def mail(body, number=1, *, answers=(), subtype="plain", sender=SENDER, **headers):
    """Mail `number` was sent so many minutes after nine. `answers` has the numbers of its ancestors."""
    message = EmailMessage()
    stated = {
        "From": sender,
        "To": "Board <board@example.org>",
        "Subject": "Re: Lease" if answers else "Lease",
        "Date": f"Mon, 01 Jun 2026 09:{number:02}:00 +0000",
        "Message-ID": message_id(number),
        "References": " ".join(map(message_id, answers)),
        "In-Reply-To": "".join(map(message_id, answers[-1:])),
    }
    for name, value in (stated | {name.replace("_", "-"): value for name, value in headers.items()}).items():
        if value:
            message[name] = value
    message.set_content(body, subtype=subtype)
    return message.as_bytes()


def message_id(number):
    return f"<m{number}@example.com>"


def marked(text, width=None):
    lines = text.split("\n")
    if width:
        lines = [each for line in lines for each in textwrap.wrap(line, width, break_on_hyphens=False) or [""]]
    return "\n".join(f"> {line}".rstrip() for line in lines)


def reply(answer, quoted, width=None):
    return f"{answer}\n\nOn Mon, 1 Jun 2026 at 09:01, {SENDER} wrote:\n{marked(quoted, width)}"
