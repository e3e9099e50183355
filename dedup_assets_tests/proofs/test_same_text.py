"""Pairs of texts, pages and tables that are one document, and pairs that only nearly are."""

import unicodedata

import pymupdf
import pytest

from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.sameness import parted, read, same, text_of
from dedup_assets_tests.makers import html, pdf, prose

TEXT = prose("same", 100)
FRENCH = "Le dossier a été envoyé à la société. Nous vous prions d'agréer nos salutations très distinguées."
SENTENCE = "The terms that we agreed on are set out"
JAPANESE = "これは日本語の文章で、行の終わりで折り返されています。"
MULTIPART = (
    "From: a@b.example\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=x\n\n{}\n--x\n\nHello\n--x--\n"
)
LEDGER = "Item        Debit    Credit\nStamps      12\n"


def page(markup):
    return html(TEXT, after=markup)


def pages(markup, one, other):
    return page(markup.replace("@", str(one))), page(markup.replace("@", str(other)))


def table(*rows):
    return "<table>" + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows) + "</table>"


def linking_to(number):
    with pymupdf.open(stream=pdf(prose(1, 1500))) as document:
        document[0].insert_link({"kind": pymupdf.LINK_GOTO, "from": pymupdf.Rect(56, 60, 120, 75), "page": number})
        return document.tobytes()


def shaded(*rows):
    return "<table>" + "".join(f"<tr><td bgcolor='{shade}'>Pump<td bgcolor='{shade}'>9" for shade in rows)


SAME = {
    "composition": (FRENCH, unicodedata.normalize("NFD", FRENCH)),
    "utf-16": (FRENCH, FRENCH.encode("utf-16")),
    "windows-1252": (FRENCH, FRENCH.encode("cp1252")),
    "invisible characters": ("a fine offer", "\ufeffa\u00a0\ufb01ne of\u00ad\nf\u200ber\r\n"),
    "doubled spaces": (TEXT.replace(". ", ".\n"), TEXT.replace(". ", ".\n").replace(" ", "  ")),
    "two spaces after a sentence": (TEXT, TEXT.replace(". ", ".  ")),
    "tabs for spaces": (TEXT, TEXT.replace(" ", "\t", 7)),
    "indented": (TEXT, "\t" + TEXT.replace("\n\n", "\n\n\t")),
    "broken word": ("a long exam-\nple of it", "a long example of it"),
    "broken compound": ("a well-\nknown case", "a well-known case"),
    "broken compound in a pdf": (pdf("a long-\nterm case"), "a long-term case"),
    "broken range": (f"{SENTENCE} on pages 10-\n20 of the file.", f"{SENTENCE} on pages 10-20 of the file."),
    "japanese line break": (f"{JAPANESE[:20]}\n{JAPANESE[20:]}", JAPANESE),
    "pdf and web page": (pdf(TEXT), html(TEXT)),
    "title on one side": (TEXT, html(TEXT, head="<title>Report</title>")),
    "counters and comments": (page(""), page("<img src=/c?9 width=1 height=1><!-- x -->")),
    "session token": pages("<input type=hidden name=csrf_token value=@>", 1, 2),
    "house style": (page("<style>body{background:#eee;color:#333} p{margin:0}</style>"), TEXT),
    "nonce": pages('<script type=application/json nonce=@>{"rent":900,"nonce":"@"}</script>', "a1", "b2"),
    "build id": pages('<script type=application/json>{"rent":900,"buildId":"@"}</script>', "Xk3-a", "p9_Qz"),
    "analytics": pages("<script>dataLayer.push({visit: @}); gtag('config', 'G-@')</script>", 1, 2),
    "counter without scripts": pages("<noscript><img src=/c?@ width=1 height=1></noscript>", 1, 2),
    "tag manager's frame": (page("<noscript><iframe src=/t height=0 width=0></iframe></noscript>"), TEXT),
    "tracked address in data": pages('<script type=application/json>["/a?utm_id=@"]</script>', 1, 2),
    "quotation marks by markup": (page("<q>No</q>"), TEXT + "\n\n“No”"),
    "quotation in markdown": (
        f"# Plan\n\n> {SENTENCE}\n> below.",
        f"<h1>Plan</h1><blockquote>{SENTENCE} below.</blockquote>",
    ),
    "tooltip in the navigation": pages("<div id=nav><p><a href=/ title='Manual @'>Home</a></div>", 1, 2),
    "tracked link": (page("<a href=/a>Pay</a>"), page("<a href='/a?utm_source=mail'>Pay</a>")),
    "marks of direction": ("\u202a" + TEXT + "\u202c\x1a", TEXT),
    "bullets on lines": ("Bring\n• oak\n• ash", "<p>Bring<ul><li>oak<li>ash</ul>"),
    "commas in quotes": ('a,b\nx,"1, 2, 3"\ny,"4, 5, 6"', "a;b\nx;1, 2, 3\ny;4, 5, 6"),
    "slanted markdown": ("# Plan\n\nSee _this_ in a_b_c.", "<h1>Plan</h1><p>See <i>this</i> in a_b_c."),
    "raised by markup": (page("10<sup>2</sup>"), TEXT + "\n\n10²"),
    "separators": ("name,sum\nAda,5\n,7\n", 'name;sum\r\n"Ada";5\r\n;7\r\n'),
    "excel's hint": ("name\tsum\nAda\t5", "sep=;\nname;sum\nAda;5"),
    "csv and html": ("name,sum\nAda,5\n,7\n", table(["name", "sum"], ["Ada", 5], ["", 7])),
    "markdown and its rendering": (
        "# Plan\n\nSee **this** `code` [here](/a).\n\n- one\n- two\n\n1. first\n\n| a | b |\n|---|---|\n|   | 2 |",
        "<h1>Plan</h1><p>See <b>this</b> <code>code</code> <a href=/a>here</a>.<ul><li>one<li>two</ul>"
        "<ol><li>first</ol>" + table("ab", ["", 2]),
    ),
}

DIFFERENT = {
    "a blank line moved": ("Approved\nAnn\n\nBo\nRefused", "Approved\n\nAnn\nBo\nRefused"),
    "a link within the page": pages('<a href="#@">this clause</a>', "a", "b"),
    "a link within a Markdown file": tuple(f"# Terms\n\nSee [this clause](#{each})." for each in "ab"),
    "a link without text": pages('<p>Pay<a href="/@"></a>', 1, 2),
    "a name that only holds the word nonce": pages('<input type="hidden" name="annonce" value="@">', 1, 2),
    "a list that starts below zero": pages("<ol @><li>Pay", "start=-3", ""),
    "a cell that spans all rows": pages("<table><tr><td @>a<td>b<tr><td>9</table>", "rowspan=0", ""),
    "a header cell": pages("<table><tr><@>a<td>b</table>", "th", "td"),
    "text pushed off the page": pages("<style>p { @ }</style>", "margin-left: -9999px", ""),
    "a symbol font": pages("<style>pre { @ }</style><pre>4</pre>", "font-family: Wingdings", ""),
    "a space between elements": tuple(f'<?xml version="1.0"?><r><w>re</w>{gap}<w>sign</w></r>' for gap in (" ", "")),
    "a mail's preamble": tuple(MULTIPART.format(each) for each in ("Pay 1", "Pay 2")),
    "a link to another page": tuple(linking_to(page) for page in (1, 2)),
    "case": ("5 mW", "5 MW"),
    "hyphen in a word": ("I will re-sign today", "I will resign today"),
    "hyphen in another place": ("re-sign and resign", "resign and re-sign"),
    "minus at a line's end": ("Balance-\n100", "Balance100"),
    "range at a line's end": ("10-\n20", "1020"),
    "fraction": ("1½", "11/2"),
    "spaced columns": (LEDGER + "Rent        90", LEDGER + "Rent                 90"),
    "spaced columns after a gap": (LEDGER + "\nRent        90", LEDGER + "\nRent                 90"),
    "lone value in a column": ("Debit    Credit\n90", "Debit    Credit\n         90"),
    "tabbed columns": (f"{TEXT}\n\nItem\tIn\tOut\nRent\t90", f"{TEXT}\n\nItem\tIn\tOut\nRent\t\t90"),
    "long heading": tuple(
        "What was supplied, and where it was taken to    In    Out\nRent" + " " * n + "9" for n in (44, 50)
    ),
    "cell borders in text": (f"{TEXT}\n\nA\tB\n1 2\t3", f"{TEXT}\n\nA\tB\n1\t2 3"),
    "nesting": ("if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
    "xml that begins like html": ("<table><debit>90</debit></table>", "<table><credit>90</credit></table>"),
    "highlight": (page("<mark>Yes</mark> No"), page("Yes <mark>No</mark>")),
    "underline": (page("<u>Yes</u> No"), page("Yes <u>No</u>")),
    "insertion": (page("Pay <ins>less</ins>"), page("Pay less")),
    "red figure": (page("<p style='color: #c00'>90"), page("<p>90")),
    "bar": tuple(page(f"<div style='background: blue; width: {n}px'></div>") for n in (20, 90)),
    "coloured cell": tuple(page(f"<table><td>Pump<td bgcolor={name}></table>") for name in ("red", "green")),
    "grid": tuple(page(f"<p>In Out<div style='display:grid'>{n}</div>") for n in ("<div>9", "<div></div><div>9")),
    "list letters": (page("<ol type=a><li>Pay"), page("<ol><li>Pay")),
    "formula": (page("<math><msup><mn>10</mn><mn>2</mn></msup></math>"), page("<math><mn>102</mn></math>")),
    "csv columns": ("in,out\n90,", "in,out\n,90"),
    "csv cell borders": ("a,b\n1 2,3", "a,b\n1,2 3"),
    "amounts are no table": ("Net 1,070\nTax 2,140", "Net 1;070\nTax 2;140"),
    "html row borders": (table("ab", "c"), table("a", "bc")),
    "spanned column": (table("abc") + "<table><td colspan=2>x<td>9", table("abc") + "<table><td>x<td>9"),
    "spanned row": ("<table><td rowspan=2>a<td>b<tr><td>9", "<table><td>a<td>b<tr><td>9"),
    "raised": (page("10<sup>2</sup>"), page("102")),
    "raised by style": (page("10<span style='vertical-align: super'>2</span>"), page("102")),
    "struck out": (page("<del>90</del> 80"), page("90 <del>80</del>")),
    "struck out by class": (
        page("<style>.old{text-decoration:line-through}</style><b class=old>90</b>"),
        page("<style>.old{text-decoration:line-through}</style><b>90</b>"),
    ),
    "hidden": (page("<p hidden>Paid"), page("<p>Paid")),
    "hidden field": pages("<input type=hidden name=order value=@>", 1, 2),
    "unknown script": (page(""), page("<script>n=4</script>")),
    "field": (page("<input value=North>"), page("<input value=South>")),
    "box": (page("<input type=checkbox checked>Yes"), page("<input type=checkbox>Yes")),
    "choice": (page("<select><option selected>A<option>B"), page("<select><option>A<option selected>B")),
    "list numbers": (page("<ol><li>Pay"), page("<ol start=4><li>Pay")),
    "link": (page("<a href=/pay/1>Pay</a>"), page("<a href=/pay/2>Pay</a>")),
    "picture": (page("<img src=1.png>"), page("<img src=2.png>")),
    "picture's column": (page(table("ab", ["<img src=t>", ""])), page(table("ab", ["", "<img src=t>"]))),
    "icon": (page("<i class=tick></i>"), page("<i class=cross></i>")),
    "drawing": (page("<svg><rect height='4'/></svg>"), page("<svg><rect height='9'/></svg>")),
    "frame": (page("<iframe src=/1></iframe>"), page("<iframe src=/2></iframe>")),
    "shell": ("<p>Loading<script>load(1)</script>", "<p>Loading<script>load(2)</script>"),
    "shell with a long frame": tuple(page(f"<div id=root></div><script>load({n})</script>") for n in (1, 2)),
    "noscript": pages("<noscript>Rent is @</noscript>", 900, 950),
    "picture in noscript": pages("<noscript><img src=@.png></noscript>", 1, 2),
    "shell with a long noscript": tuple(f"<body><noscript>{TEXT}</noscript><script>load({n})</script>" for n in (1, 2)),
    "tooltip": pages("<span title='Due in @'>Due</span>", "May", "June"),
    "tooltip of a link": pages("<a href=/ title='Paid in @'>Paid</a>", "May", "June"),
    "abbreviation": (page("<abbr title='net weight'>NW</abbr>"), page("NW")),
    "tooltip's cell": (page("<table><td title=Late>X<td>X</table>"), page("<table><td>X<td title=Late>X</table>")),
    "label of an icon": pages("<b aria-label='@ stars'></b>", 1, 5),
    "placeholder": pages("<input placeholder=@>", "kg", "lb"),
    "json": pages('<script type="application/json">{"rent": @}</script>', 900, 950),
    "linked data": tuple(html(TEXT, head=f"<script type=application/ld+json>[{n}]</script>") for n in (900, 950)),
    "number of a build": pages('<script type=application/json>{"buildId": "@"}</script>', 41, 42),
    "state": pages("<script>window.__STATE__ = {rent: @}</script>", 900, 950),
    "rows in a script": pages("<script>var rows = [{rent: @}]</script>", 900, 950),
    "sentence in a script": pages("<script>show('Rent is now @')</script>", 900, 950),
    "script that fills an element": pages("<div id=sales></div><script>plot('#sales', @)</script>", 1, 2),
    "data in an attribute": pages("<div data-props='[@]'></div><script src=app.js></script>", 1, 2),
    "template": pages("<div><template shadowrootmode=open>Rent is @</template></div>", 900, 950),
    "button's target": pages("<button onclick='location=\"/pay/@\"'>Pay</button>", 1, 2),
    "highlight by style": (page("<span style='background: yellow'>Yes</span> No"), page("Yes No")),
    "underline by style": (page("<span style='text-decoration: underline'>Yes</span> No"), page("Yes No")),
    "shaded row": (page("<table><tr style='background: red'><td>Pump</table>"), page("<table><td>Pump</table>")),
    "shaded day": (page("<table><td bgcolor=red>1<td>2</table>"), page("<table><td>1<td bgcolor=red>2</table>")),
    "merged cell": pages("<table><td>Mon<td>Tue<tr><td colspan=@>Closed</table>", 1, 2),
    "shaded by class": pages("<style>.a{background:red}</style><table><td class=@>Mon</table>", "a", "b"),
    "red or green": pages("<p style='color: @'>Pump", "red", "green"),
    "white": (page("<font color=#FFFFFF>Paid</font>"), page("Paid")),
    "which word is hidden": (page("<p><b hidden>Paid</b> A<p>Paid B"), page("<p>Paid A<p><b hidden>Paid</b> B")),
    "choice in bold": (page("<b>Yes</b> No"), page("Yes <b>No</b>")),
    "choice in bold markdown": ("# Vote\n\n**Yes** No", "# Vote\n\nYes **No**"),
    "link on the other word": (page("A <a href=/a>pay</a> B pay"), page("A pay B <a href=/a>pay</a>")),
    "cell of a nested table": tuple(page(table("ab", row)) for row in ([table("xy"), ""], ["", table("xy")])),
    "settings without nesting": ("db:\n  port: 1\nlog: on", "db:\nport: 1\nlog: on"),
    "spaces in a json string": ('{"code": "  b()"}', '{"code": "    b()"}'),
    "red or green heading": pages("<h2 style='color: @'>Pump</h2>", "red", "green"),
    "red word in a heading": (page("<h2>Net <font color=red>90</font></h2>"), page("<h2>Net 90</h2>")),
    "first row that is no head": (page(shaded("red", "")), page(shaded("", ""))),
    "highlight by tag": pages("<style>span{background:yellow}</style><@>Yes</@> No", "span", "i"),
    "number of a request": pages('<script type=application/json>{"requestId": "R-@"}</script>', 41, 42),
    "word that ends in nonce": pages('<script type=application/json>{"annonce": "@"}</script>', 41, 42),
    "one shaded row": (page(shaded("", "", "silver", "", "")), page(shaded("", "", "", "", ""))),
    "times as data": pages("<script>rows = [{timestamp: 1}, {timestamp: @}]</script>", 2, 3),
    "sentence beside analytics": pages("<script>gtag('js'); show('Rent is now @')</script>", 900, 950),
    "slashes in a script's string": pages("<script>show('Rent is now // @')</script>", 900, 950),
    "more than in markdown": ("# Sum\n\n> 100", "# Sum\n\n100"),
    "scripted box": pages("<div role=checkbox aria-checked=@>Agreed</div>", "true", "false"),
    "chosen by class": (page("<p class=selected>A<p>B"), page("<p>A<p class=selected>B")),
    "quotation": (page("<blockquote>I agree</blockquote>"), page("<p>I agree")),
    "scale": pages("<meter value=3 max=@></meter>", 5, 10),
    "redirect": pages("<meta http-equiv=refresh content='0; url=/@'>", 1, 2),
    "level of a heading": ("# A\n\n## B\n\n## C", "# A\n\n## B\n\n### C"),
    "bar with a tooltip": pages("<div title=Sales style='background: blue; width: @px'></div>", 20, 90),
    "transparent": (page("<p style='opacity: 0'>Paid"), page("<p>Paid")),
    "title": (html(TEXT, head="<title>May</title>"), html(TEXT, head="<title>June</title>")),
    "product in markdown": ("# Sum\n\n2*3*4", "# Sum\n\n234"),
    "minus in markdown": ("# Sum\n\n- 100", "# Sum\n\n100"),
    "commented setting": ("# Server\n\n# Debug = true", "# Server\n\nDebug = true"),
    "diff": ("# Fix\n\n- old\n+ new", "# Fix\n\nold\n+ new"),
    "tags in plain text": ("Write to <ada@example.org> now", "Write to <bo@example.org> now"),
    "text that begins like a tag": ("<a note> on <x>", "<a note> on <y>"),
    "shaded head": tuple(page(shaded(each, "", "").replace("Pump", "<b>Pump</b>", 1)) for each in ("silver", "")),
    "stripes": (page(shaded("", "", "silver", "", "silver")), page(shaded("", "", "", "", ""))),
    "less bold": (page("<b>Note</b> to <b>pay</b>"), page("<script>t=1</script><strong>Note</strong> to pay")),
    "empty row": (table("ab", ["", ""], "cd"), table("ab", "cd")),
    "wider settings": ("db:\n  port: 1\nlog: on", "db:\n    port: 1\nlog: on"),
    "indented address": ("Ship to:\n  Name: Depot\n  City: Leeds", "Ship to:\nName: Depot\nCity: Leeds"),
    "wider indents": ("if a:\n  b()\nc()", "if a:\n\tb()\nc()"),
}


@pytest.mark.parametrize("case", SAME)
def test_same(case):
    assert same(*SAME[case])


@pytest.mark.parametrize("case", DIFFERENT)
def test_different(case):
    assert parted(*DIFFERENT[case])


def test_a_tooltip_leaves_no_trace_in_the_text():
    assert text_of("<p>Rent<sup><a title=Note>1</a></sup> <s><b title=Old>90</b></s>") == "Rent¹ [deleted: 90]"


def test_glyph_numbers_prove_nothing():
    assert normalise(read("(cid:3)(cid:14) " * 20)).text_hash is None


def test_broken_utf_16_is_flagged_with_its_cause():
    assert "not valid" in read(TEXT.encode("utf-16") + b"\0\xd8a").problem
