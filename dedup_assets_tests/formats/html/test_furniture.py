"""What a web page's body keeps, when the page is all that is known of its site."""

import random
import time

import pytest

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.html import reader
from dedup_assets.records import Kind
from dedup_assets.text.boilerplate import body
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.sameness import same
from dedup_assets_tests.makers import prose

ARTICLE = '<meta property="og:type" content="article">'
MENU = "<div><ul>" + "".join(f'<li><a href="/{n}">Desk {n}</a></li>' for n in range(6)) + "</ul></div>"


def said(seed, words=40):
    return " ".join(prose(seed, words).split())


def paragraphs(*seeds):
    return "".join(f"<p>{said(seed)}</p>" for seed in seeds)


def page(content, head=""):
    return f"<html><head><title>Tides turn early | Gazette</title>{head}</head><body>{content}</body></html>"


def read(content, head=""):
    return reader.read(page(content, head).encode(), ReadOptions(encoding="utf-8"))


def body_of(content, head=""):
    return body(normalise(read(content, head)), {})


NEWS = f"""{MENU}<div class="page has-sidebar"><div><h1>Tides turn early</h1><p class="byline">By the news desk</p>
    <div class="text">{paragraphs(1, 2)}<figure><figcaption>The harbour at dawn</figcaption></figure>
    <div>Advertisement</div><p>More: <a href="/x">Ferries will run late for all of the coming week</a></p>
    <h2>What follows</h2>{paragraphs(3, 4)}<div class="shareBar">Tell a friend</div><h3>Also read</h3></div>
    <div id="comments"><div class="comment">{paragraphs(5, 6, 7, 8, 9)}</div></div></div>
    <div><div><a href="/y">A storm is on its way to the coast</a><p>{said(10, 15)}</p></div></div></div>
    <div class="cookie-notice">{paragraphs(11, 12)}</div>"""


@pytest.mark.parametrize("head", [ARTICLE, '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'])
def test_an_article_keeps_only_itself_and_its_text_keeps_all(head):
    assert body_of(NEWS, head).split("\n\n") == [said(1), said(2), "What follows", said(3), said(4)]
    assert normalise(read(NEWS, head)).text == normalise(reader.read_markup(page(NEWS))).text


def test_a_headline_that_the_title_does_not_give_stays():
    assert body_of(NEWS.replace("Tides turn early", "Boats are stuck"), ARTICLE).startswith(
        "Boats are stuck\n\n" + said(1)
    )


def test_headings_of_furniture_head_no_content():
    teaser = '<div class="related"><h2>Elsewhere</h2><a href="/z">Gulls</a></div>'
    content = f"<h1>Tides turn early</h1>{paragraphs(1)}{teaser}{paragraphs(2)}<h3>Times</h3>{paragraphs(3)}"
    kept = [block for block in read(content, ARTICLE).blocks if not block.furniture]
    assert [block.headings for block in kept] == [("Tides turn early",)] * 2 + [("Tides turn early", "Times")] * 2
    assert kept[2].level == 2


@pytest.mark.parametrize(
    ("part", "shown"),
    [
        ('<table><tr class="header"><th>Day</th><td class="date"><a href="/d">Monday</a></td></table>', "Day\tMonday"),
        ('<div class="code-toolbar"><pre>if a:\n    b()</pre></div>', "if a:\n    b()"),
        ('<aside class="admonition warning">Never moor here.</aside>', "Never moor here."),
        (f'<h2><a href="/rope">The best rope</a></h2>{paragraphs(7)}', "The best rope"),
        (f'<section id="cookies"><h2>Cookies</h2>{paragraphs(7)}</section>', said(7)),
        (f'<div class="read-more">{paragraphs(7, 8, 9)}</div>', said(9)),
        ("".join(f'<div class="caption">{said(n)}</div>' for n in range(10, 22)), said(21)),
    ],
)
def test_content_with_a_misleading_name_stays_in_an_article(part, shown):
    assert shown in body_of(
        f"{MENU}<div><h1>Tides turn early</h1><div>{paragraphs(1, 2, 3)}{part}</div></div>", ARTICLE
    )


def test_an_article_keeps_its_introduction_its_parts_and_its_table():
    parts = "".join(
        f'<div class="row"><div class="story">{each}</div></div>' for each in (paragraphs(*range(9)), paragraphs(9))
    )
    table = "<div><table><tr><th>Port</th><th>Depth</th></tr></table></div>"
    found = body_of(f"{MENU}<div><h1>Tides turn early</h1><div>{parts}</div>{table}</div>", ARTICLE)
    assert found.split("\n\n") == [*map(said, range(10)), "Port\tDepth"]
    assert said(20) in body_of(f"<div>{paragraphs(20)}<blockquote>{paragraphs(*range(9))}</blockquote></div>", ARTICLE)


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize("name", ["post bg{}", "comment", "message-{}"])
def test_a_thread_keeps_all_posts(head, name):
    posts = [paragraphs(*range(8)), "Thanks!", paragraphs(9), "Did you try turning the valve the other way?"]
    thread = "".join(
        f'<div class="{name.format(n)}"><div><b>user{n}</b></div><div class="content">{post}</div></div>'
        for n, post in enumerate(posts)
    )
    found = body_of(f"{MENU}<div><h1>Tides turn early</h1><div>{thread}</div></div>", head)
    assert all(each in found for each in (said(0), "Thanks!", said(9), "the valve", "user3"))
    assert "Desk" not in found


@pytest.mark.parametrize(
    "head",
    ["", ARTICLE + '<meta name="generator" content="mkdocs-1.6">', ARTICLE + '<link rel="canonical" href="/forum/1">'],
)
def test_comments_and_captions_stay_on_any_page_but_an_article(head):
    found = body_of(NEWS, head)
    assert all(each in found for each in ("Tides turn early", said(1), said(9), "The harbour at dawn"))
    assert "Desk" not in found


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize(
    "content",
    [
        "<div>Closed today.</div><div class='sidebar'>Call 555 0100</div>",
        "<h1>Receipt</h1><div class='subscription'>Yearly plan</div><div class='meta'><time>3 May</time></div>",
        "<h1>Index</h1><ul>" + "".join(f"<li><a href='/{n}'>Chapter {n}</a></li>" for n in range(40)) + "</ul>",
        "<h1>Shop</h1>"
        + "".join(f"<div class='teaser'><a href='/{n}'>Rope of {n} metres</a> €9</div>" for n in range(9)),
        "".join(f"<article><h2><a href='/{n}'>{said(n, 9)}</a></h2>{said(n + 9, 18)}</article>" for n in range(9)),
    ],
)
def test_short_pages_and_listings_stay_whole(head, content):
    assert body_of(content, head) == normalise(read(content, head)).text


def test_any_page_loses_what_two_signs_show_to_be_its_frame():
    frame = """<div class="sidebar"><a href="/a">Archive</a> <a href="/b">Tags</a></div><form><input><input
        type="submit" value="Go"></form><div class="consent"><p>We use cookies to count visits.</p><p>Got it</p></div>
        <p>© 2026 Harbour Timber</p><p>Treated wood must not be burnt.</p>"""
    found = body_of(f"{MENU}<div><h1>Planks</h1>{paragraphs(1)}</div>{frame}")
    assert found.split("\n\n") == ["Planks", said(1), "Treated wood must not be burnt."]


def test_a_themes_marks_stay_out_but_count_in_the_proof():
    marks = '<input type="checkbox" role="button"><h2>Use<a class="headerlink" href="#use">¶</a></h2>'
    content = '<p>See <a href="#p4">¶</a> 4.</p><p><input type="checkbox"> Insured</p>'
    structure = read(marks + content)
    assert [block.text for block in structure.blocks] == ["Use", "See ¶ 4.", "[ ] Insured"]
    assert structure.blocks[1].headings == ("Use",)
    assert not same(page(marks + content).encode(), page("<h2>Use</h2>" + content).encode())


def test_marking_changes_no_block_and_never_empties_the_body():
    chance = random.Random(3)
    tags = ["div", "p", "a href=/x", "span class=date", "nav", "main", "h1", "h2", "pre", "li", "table", "td", "aside"]
    tags += ["div class=comment", "div class=sidebar", "section", "footer", "br", "dialog", "blockquote class=tweet"]
    pieces = [*(f"<{tag}>" for tag in tags), *(f"</{tag.split()[0]}>" for tag in tags), " ", "\n", "Tides", said(1)]
    for _ in range(400):
        content = "".join(chance.choices(pieces + pieces[-4:] * 4, k=chance.randrange(60)))
        marked, plain = read(content, chance.choice(["", ARTICLE])), reader.read_markup(page(content))
        assert [(b.kind, b.text, b.cell) for b in marked.blocks] == [(b.kind, b.text, b.cell) for b in plain.blocks]
        assert bool(body(normalise(marked), {})) == bool(plain.blocks)
        assert all(block.headings[-1:] for block in marked.blocks if block.kind is Kind.HEADING and not block.furniture)


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize(
    "piece",
    [
        "<div class='post'><p>Some words that go on for a good while here.</p><a href='/'>x</a></div>",
        "<x-y class='modal'><button>Some words that go on for a good while here.</button>",
        "<span class='date'><a href='/'>x</a>",
    ],
    ids=["siblings", "nested blocks", "nested links"],
)
def test_time_grows_with_the_page(head, piece):
    def seconds(count):
        began = time.process_time()
        read(piece * count, head)
        return time.process_time() - began

    assert min(seconds(4_000), seconds(4_000)) < 24 * max(seconds(500), 0.002)


REPLIES = (
    '<div class="comments">' + "".join(f'<div class="comment">{paragraphs(n)}</div>' for n in (21, 22, 23)) + "</div>"
)
POST = f"<div>{paragraphs(*range(1, 9))}</div>"


@pytest.mark.parametrize(
    ("content", "head"),
    [
        (f"<h1>Tides turn early</h1><div>{paragraphs(1, 2)}</div>{REPLIES}", ""),
        (f"<h1>Why do tides turn early?</h1>{POST}{REPLIES}", ""),
        (
            f"<h1>Tides turn early</h1>{POST}{REPLIES}",
            '<meta property="og:url" content="https://forum.example.com/t/1">',
        ),
        (f'<h1>Tides turn early</h1><dl class="postprofile"><dt>Posts: 3</dt></dl>{POST}{REPLIES}', ""),
    ],
    ids=["short post", "question", "address", "markup"],
)
def test_a_thread_that_calls_itself_an_article_keeps_its_replies(content, head):
    assert all(said(seed) in body_of(content, ARTICLE + head) for seed in (1, 21, 22, 23))


@pytest.mark.parametrize("item", ['<a href="/p"><h3>Kettle {}</h3></a>', "<p>Kettle {} for £20</p>"])
def test_a_listing_that_calls_itself_an_article_keeps_its_items(item):
    items = "".join(f"<div>{item.format(n)}</div>" for n in range(8))
    assert body_of(f"<h1>Tides turn early</h1><div>{items}</div>{POST}", ARTICLE).count("Kettle") == 8


def test_an_article_keeps_its_summary_and_the_lists_beside_its_prose():
    lists = "<div><ul><li>2 onions<li>Salt</ul></div><div><ol><li>Chop them</ol></div>"
    content = f'<article><h1>Tides turn early</h1><p class="standfirst">{said(30, 20)}</p>{POST}{lists}</article>'
    kept = body_of(content + "<ul><li>Open daily</ul>", ARTICLE)
    assert kept.startswith(said(30, 20)) and kept.endswith("Chop them") and "2 onions" in kept


def test_a_header_stays_if_it_opens_the_text_and_goes_if_it_names_the_site():
    opening = f"<header><nav>Home</nav><h1>Annual report</h1>{paragraphs(30)}</header>{POST}"
    assert body_of(opening).startswith(f"Annual report\n\n{said(30)}")
    assert body_of(f"<header><h1>Gazette</h1><p>News of the coast</p></header>{POST}").startswith(said(1))
