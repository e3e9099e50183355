"""Small seeded documents for tests. The same seed always gives the same document."""

import io
import random
import zipfile
from html import escape
from textwrap import wrap

import pymupdf

SYLLABLES = [onset + vowel for onset in "bdgklmnprstv" for vowel in "aeiou"]
VOCABULARY = sorted({"".join(random.Random(n).choices(SYLLABLES, k=2 + n % 2)) for n in range(900)})
WORDS_A_SENTENCE = 10
WORDS_A_PARAGRAPH = 50
LINES_A_PAGE = 44


def prose(seed, words=300):
    """Made-up words in sentences and paragraphs; two seeds share next to no three words in a row."""
    pieces = []
    for count, word in enumerate(random.Random(f"prose {seed}").choices(VOCABULARY, k=words), start=1):
        pieces.append(word.title() if count % WORDS_A_SENTENCE == 1 else word)
        if count % WORDS_A_SENTENCE == 0 or count == words:
            pieces.append(".")
        pieces.append("\n\n" if count % WORDS_A_PARAGRAPH == 0 else " ")
    return "".join(pieces).rstrip()


def edited(text, seed, changes):
    """The text with exactly `changes` of its words replaced."""
    chance = random.Random(f"edit {seed}")
    words = text.split(" ")
    for position in chance.sample([n for n, word in enumerate(words) if word.isalpha()], changes):
        words[position] = next(new for new in chance.sample(VOCABULARY, 2) if new != words[position].lower())
    return " ".join(words)


def pdf(text, width=80, font="helv", touch=None, **save):
    """The text, wrapped at `width` characters. `touch(page)` draws on page one; `save` goes to PyMuPDF."""
    lines = []
    for line in text.split("\n"):
        lines += wrap(line, width) if line.strip() else [""]
    with pymupdf.open() as document:
        while lines:
            document.new_page().insert_text((56, 72), lines[:LINES_A_PAGE], fontname=font, fontsize=11)
            del lines[:LINES_A_PAGE]
        if touch is not None:
            touch(document[0])
        return document.tobytes(no_new_id=True, **save)


def resaved(data):
    """The same PDF in other bytes."""
    with pymupdf.open(stream=data) as document:
        document.set_metadata({"producer": "Another program"})
        return document.tobytes(garbage=3, deflate=True, clean=True, no_new_id=True)


def photo(seed, quality=92):
    """A JPEG of coloured shapes."""
    chance = random.Random(f"photo {seed}")
    with pymupdf.open() as document:
        page = document.new_page(width=500, height=375)
        for _ in range(50):
            left, top = chance.randint(-60, 480), chance.randint(-60, 350)
            oval = (left, top, left + chance.randint(50, 220), top + chance.randint(50, 220))
            page.draw_oval(oval, color=None, fill=(chance.random(), chance.random(), chance.random()))
        return page.get_pixmap().tobytes("jpeg", jpg_quality=quality)


def scan(data, stamp="", dpi=150, quality=75):
    """A PDF whose pages are pictures of those in `data`, with `stamp` as its only text."""
    with pymupdf.open(stream=data) as original, pymupdf.open() as document:
        for source in original:
            page = document.new_page(width=source.rect.width, height=source.rect.height)
            picture = source.get_pixmap(dpi=dpi, colorspace="gray").tobytes("jpeg", jpg_quality=quality)
            page.insert_image(page.rect, stream=picture)
            page.insert_text((56, page.rect.height - 16), stamp, fontsize=7)
        return document.tobytes(no_new_id=True)


def html(text, before="", after="", head=""):
    """A page with one `p` for each paragraph; `before`, `after` and `head` are markup."""
    paragraphs = "\n".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n"))
    return f"<!DOCTYPE html>\n<html><head>{head}</head>\n<body>{before}\n{paragraphs}\n{after}</body></html>"


def archive(**members):
    """A ZIP with a `.txt` member for each name."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as opened:
        for name, content in members.items():
            opened.writestr(zipfile.ZipInfo(f"{name}.txt"), content)
    return buffer.getvalue()
