import random
import re

import pytest

from dedup_assets import formats
from dedup_assets.records import Kind
from dedup_assets_tests.formats.office.word_processor_files import assert_any_one_change_parts, png, rtf
from dedup_assets_tests.formats.office_files import docx, paragraph, run
from dedup_assets_tests.formats.sameness import NO_OCR, differences, read, same, text_of

LINK = r'{\field{\*\fldinst HYPERLINK "https://example.com/%s"}{\fldrslt here}}'
PICTURE = r"{\pict\pngblip\picwgoal800\pichgoal400%s %s}"
SHAPE = r"{\shp{\*\shpinst\shpleft%d{\sp{\sn pib}{\sv %s}}}}"
TICK = r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres%d}}}{\fldrslt}}"
LISTS = (
    r"{\*\listtable{\list{\listlevel\levelnfc4\levelstartat3{\leveltext\'02\'00);}{\levelnumbers\'01;}}\listid7}}"
    r"{\*\listoverridetable{\listoverride\listid7\ls1}}"
)


def test_it_has_the_model_of_the_word_file():
    rich = rtf(
        r"{\header Top\par}{\s1 Terms\par}Pay {\b\cf1 90}{\super\chftn{\*\footnote\chftn  Net}}\par "
        + LINK % ""
        + r"\par\trowd\cellx900\cellx1800\intbl\cell 5\cell\row\pard",
        r"{\stylesheet{\s1 heading 1;}}{\info{\title Offer}}",
    )
    word = docx(
        paragraph("Terms", '<w:outlineLvl w:val="0"/>')
        + paragraph(
            run("Pay ") + run("90", '<w:b/><w:color w:val="FF0000"/>') + '<w:r><w:footnoteReference w:id="1"/></w:r>'
        )
        + paragraph(f'<w:hyperlink r:id="link">{run("here")}</w:hyperlink>')
        + f"<w:tbl><w:tr><w:tc><w:p/></w:tc><w:tc>{paragraph('5')}</w:tc></w:tr></w:tbl>"
        + '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>',
        header=paragraph("Top"),
        footnotes=f'<w:footnote w:id="1">{paragraph("Net")}</w:footnote>',
    )
    assert differences(rich, word) == []
    structure = read(rich)
    assert (structure.blocks, structure.links, structure.title) == (read(word).blocks, ["https://example.com"], "Offer")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"caf\'e9 \{a\\b\}", "café {a\\b}"),
        (r"\f2 \'cc\'e8\'f0", "Мир"),
        (r"\f3 \'93\'fa\'96\{", "日本"),
        (r"\u8364?5 {\uc2\u26085\'93\'fa}\u8364\'80", "€5 日€"),
        (r"\u-10179?\u-8704?", "😀"),
        (r"a,b,c{\*\future x,y,z}", "a,b,c"),
        (r"a{\*\future\bin3 }}}}b", "ab"),
        (TICK % 1 + "agreed", " [x] agreed"),
        (r"{\pntext 1.\tab}one", "1.\tone"),
        (r"{\listtext 9.\tab}\ls1 one", "c) one"),
        (r"a}b", "ab"),
    ],
)
def test_text_is_decoded_and_control_words_are_not_handed_on(body, text):
    assert [block.text for block in read(rtf(body, LISTS)).blocks] == [text]


def test_nested_tables_text_boxes_comments_and_changes_are_read():
    blocks = read(
        rtf(
            r"\trowd\cellx900\intbl\itap2 in\nestcell{\*\nesttableprops\trowd\cellx400\nestrow}"
            r"\itap1 out\cell\row\pard "
            r"Pay{\deleted 10}{\*\annotation Dear}{\shp{\*\shpinst{\shptxt Boxed\par}}}\par"
        )
    ).blocks
    assert [(each.kind, each.text, each.cell) for each in blocks] == [
        (Kind.CELL, "in", (1, 0, 0)),
        (Kind.CELL, "out", (0, 0, 0)),
        (Kind.PARAGRAPH, "Pay", None),
        (Kind.DELETED, "10", None),
        (Kind.PARAGRAPH, "Boxed", None),
        (Kind.COMMENT, "Dear", None),
    ]


CHOICES = {
    "word": ["m90", "m91"],
    "of_run": ["", *(rf"\{each} " for each in ("b", "i", "ul", "uldb", "strike", "v", "caps", "super", "cf1", "cf2"))]
    + [rf"\{each} " for each in ("highlight1", "fs40", "f1", "outl", "deleted", "future1", "future2")],
    "of_paragraph": ["", r"\qc", r"\li720", r"\cbpat1", r"\brdrl\brdrs", r"\tx900", r"\tx4000", r"\tqr\tx900", r"\ls1"],
    "inline": [
        *(
            "",
            LINK % 1,
            LINK % 2,
            TICK % 0,
            TICK % 1,
            r"{\footnote Net}",
            r"{\footnote Gross}",
            r"{\*\future a}",
            r"\chpgn",
        ),
        *(PICTURE % (how, png(colour).hex()) for how, colour in [("", "red"), ("", "green"), (r"\piccropl99", "red")]),
    ],
    "of_row": ["", r"\trrh-9", r"\trbrdrr\brdrs"],
    "of_cell": ["", r"\clcbpat1", r"\clbrdrt\brdrs", r"\cltxbtlr"],
    "cells": [r"5\cell\cell", r"\cell 5\cell"],
    "margin": ["", r"{\header Draft}", r"{\header Final}", r"{\footer Draft}", r"\titlepg{\headerf Draft}"],
}


def document(word, of_run, of_paragraph, inline, of_row, of_cell, cells, margin):
    line = rf"\pard{of_paragraph} Pay {{{of_run}{word}}}\tab now{inline}\par"
    return rtf(rf"{margin}Terms\par{line}\pard\trowd{of_row}{of_cell}\cellx900\cellx1800\intbl {cells}\row", LISTS)


@pytest.mark.parametrize("seed", range(8))
def test_any_one_change_parts_two_files(seed):
    assert_any_one_change_parts(seed, CHOICES, document)


def test_a_floating_picture_counts_with_its_place():
    def floating(left, colour):
        return rtf("Site" + SHAPE % (left, PICTURE % ("", png(colour).hex())))

    assert not any(same(floating(0, "red"), other) for other in (floating(900, "red"), floating(0, "green")))


def test_what_is_inert_does_not_count():
    assert same(rtf(r"Pay\par"), rtf(r"\sa200\keepn{\*\bkmkstart a}{\lang1031\insrsid7 Pay}\par", r"\paperw9000"))
    assert same(*(rtf(r"\future Pay", rf"{{\info{{\author {name}}}}}") for name in ("Ann", "Bob")))


def test_a_file_that_is_cut_off_gives_its_text_and_equals_no_whole_one():
    whole = rtf(r"Pay\par")
    assert text_of(whole[:-1]) == "Pay"
    assert not same(whole, whole[:-1])


def test_groups_that_are_nested_too_deep_are_refused():
    assert read(rtf("{" * 100_000)).flags == ["unreadable", "damaged"]


@pytest.mark.parametrize("seed", [*range(200), 513, 1368])
def test_no_sequence_of_tokens_breaks_the_reader(seed):
    chance = random.Random(seed)
    data = document(**{place: chance.choice(options) for place, options in CHOICES.items()})
    tokens = re.findall(rb"\\[a-z]+-?\d*|[^\\{}]+|.", data)
    strays = [
        rb"\sect",
        rb"\nestcell",
        rb"\nestrow",
        rb"\itap99",
        rb"\bin-4",
        rb"\u55357",
        rb"\'00",
        rb"\u-1",
        b"\\",
        b"{",
    ]
    for _ in range(chance.randrange(1, 12)):
        at, token = chance.randrange(2, len(tokens)), chance.choice(tokens + strays * 5)
        token = re.sub(rb"\d+$", chance.choice([rb"\g<0>", b"", b"-1", b"9999999999"]), token)
        tokens[at : at + chance.randrange(3)] = [token]
    assert read(b"".join(tokens)).flags in ([], ["unreadable", "no_text"])
    formats.read_model(b"".join(tokens), NO_OCR)
