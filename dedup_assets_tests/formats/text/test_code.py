"""Code keeps its lines and indents in every format, and prose is still unwrapped."""

import time

import pytest

from dedup_assets.records import Kind
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.office_files import docx, paragraph, run, structure_of

CODE = "def total(items):\n    rate = 2*3*4\n\n    for item in items:\n        yield item"
PROSE = "The function below adds up all that\nis due, and it is called once a day."
COURIER = '<w:rFonts w:ascii="Courier New"/>'


def text_of(data):
    return normalise(structure_of(data.encode() if isinstance(data, str) else data)).text


def indented(code, spaces):
    return "\n".join(" " * spaces + line if line else "" for line in code.split("\n"))


@pytest.mark.parametrize(
    "code",
    [
        CODE,
        "int main(void) {\n\treturn 0;\n}",
        "server:\n  port: 80\n  hosts:\n    - one",
        "$ make test\n$ make lint",
        "SELECT id\n  FROM bills\n WHERE due > 0;",
        "    cp a b\n    rm -r a",
    ],
)
def test_plain_text(code):
    assert text_of(f"{PROSE}\n\nLike this:\n\n{code}\n\n{PROSE}") == "\n\n".join(
        [unwrapped := PROSE.replace("\n", " "), "Like this:", code, unwrapped]
    )


@pytest.mark.parametrize(
    "prose",
    [
        "(a) the goods are paid for (in full);\n(b) no claim is open;",
        "Payment is due at once, save\nfor the following:",
        "    The buyer bears the cost of the\n    carriage, and of the insurance.",
        "Name: Harbour Timber\nTotal: 120.00",
    ],
)
def test_prose_is_no_code(prose):
    assert {block.kind for block in structure_of(f"It says:\n\n{prose}".encode()).blocks} == {Kind.PARAGRAPH}


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (f"```python\n{CODE}\n```", CODE),
        (f'~~~ python title="a"\n# Sum\n\n{CODE}\n~~~', f"# Sum\n\n{CODE}"),
        (f"1. Write\n\n   ```\n{indented(CODE, 3)}\n   ```", CODE),
        (indented(CODE, 4), indented(CODE, 4)),
    ],
)
def test_markdown(typed, shown):
    structure = structure_of(f"# Sums\n\n{PROSE}\n\n{typed}\n".encode())
    assert structure.media_type == "text/markdown"
    assert normalise(structure).text.endswith("\n\n" + shown)


def test_html():
    assert text_of(f"<html><body><p>Use</p><pre><code>{CODE}</code></pre></body></html>") == f"Use\n\n{CODE}"


def test_monospaced_paragraphs_of_a_word_file():
    lines = "".join(paragraph(run(line, COURIER)) for line in CODE.split("\n"))
    assert text_of(docx(paragraph(run("Use")) + lines)) == f"Use\n\n{CODE}"


def test_a_letter_in_a_typewriters_font_is_no_code():
    letter = docx("".join(paragraph(run(line, COURIER)) for line in ("Dear customer,", "Your order has left.")))
    assert {block.kind for block in structure_of(letter).blocks} == {Kind.PARAGRAPH}


@pytest.mark.parametrize("piece", ["```a\n", "~~~ x\n```y\n", "a(" * 40 + "\n", "if " * 500, "  x;\n\n"])
def test_odd_text_takes_little_time(piece):
    began = time.process_time()
    structure_of(("**a**\n" + piece * (100_000 // len(piece))).encode())
    assert time.process_time() - began < 2


def test_front_matter_does_not_make_code_of_the_heading_under_it():
    blocks = structure_of(f"---\ntitle: Totals\n---\n# Totals\n\n{PROSE} It is **fast**.".encode()).blocks
    assert [block.kind for block in blocks] == [Kind.CODE, Kind.HEADING, Kind.PARAGRAPH]
    assert "title: Totals" in blocks[0].text
