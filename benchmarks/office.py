"""A seeded folder of mixed files, as an office gets them: pages, notes, Word files, PDFs and mails with attachments."""

import random
from email.message import EmailMessage
from pathlib import Path

from benchmarks.inputs import texts
from dedup_assets_tests import makers
from dedup_assets_tests.formats import office_files

COPIES, CONVERSIONS = 0.15, 0.1
_MENU = "<nav><a href='/'>Home</a> <a href='/news'>News</a></nav>"


def _docx(text: str) -> bytes:
    return office_files.docx("".join(office_files.paragraph(office_files.run(each)) for each in text.split("\n\n")))


def _mail(text: str) -> bytes:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "sales@example.com", "office@example.org", text[:40]
    message.set_content(text[:300])
    message.add_attachment(makers.pdf(text), "application", "pdf", filename="letter.pdf")
    message.set_boundary("part")
    return message.as_bytes()


_MAKERS = {
    "txt": str.encode,
    "html": lambda text: makers.html(text, before=_MENU).encode(),
    "docx": _docx,
    "pdf": lambda text: makers.pdf(text, deflate=True),
    "eml": _mail,
}


def fill(folder: Path, count: int, seed: int = 4) -> Path:
    """So many texts of about 700 words, a tenth of them near copies. Some come twice, some also in another format."""
    chance = random.Random(seed)
    folder.mkdir(parents=True)
    for number, text in enumerate(texts(count, words=700, seed=seed)):
        kind, other = chance.sample(list(_MAKERS), 2)
        files = {f"{number}.{kind}": _MAKERS[kind](text)}
        if chance.random() < COPIES:
            files[f"{number}-copy.{kind}"] = files[f"{number}.{kind}"]
        if chance.random() < CONVERSIONS:
            files[f"{number}.{other}"] = _MAKERS[other](text)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    return folder
