import pytest

from dedup_assets_tests.formats.office_files import proof_of, structure_of, text_of

ORDER = b'<order xmlns="urn:shop" id="7" rush="no"><sum>5 &amp; 6</sum><paid/></order>'


def test_the_file_is_offered_to_the_invoice_reader():
    assert structure_of(ORDER).embedded_xml == [ORDER]
    assert text_of(ORDER) == '<order id="7" rush="no"> <sum> 5 &amp; 6 </>\n\n<paid> </> </>'


def test_spelling_is_ignored():
    respelled = """<?xml version="1.0" encoding="UTF-16"?>
    <s:order rush='no' id='7' xmlns:s='urn:shop'>
        <s:sum><![CDATA[5 & 6]]></s:sum>  <s:paid></s:paid>
    </s:order>"""
    assert proof_of(respelled.encode("utf-16")) == proof_of(ORDER)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"paid", b"void"),
        (b'"7"', b'"8"'),
        (b"urn:shop", b"urn:test"),
        (b"</sum><paid/>", b"<paid/></sum>"),
        (b"<paid/>", b"<paid/>twice"),
        (b"<paid/>", b"<!-- not --><paid/>"),
    ],
)
def test_names_values_and_nesting_count(old, new):
    assert proof_of(ORDER.replace(old, new)) != proof_of(ORDER)


def test_an_embedded_file_counts_but_is_no_text():
    one, other = (b"<file>" + start + b"QUJD" * 500 + b"</file>" for start in (b"AAAA", b"BBBB"))
    assert text_of(one) == "<file> [base64] </>"
    assert proof_of(one) != proof_of(other)


def test_entities_are_not_expanded_but_tell_files_apart(tmp_path):
    (tmp_path / "private").write_text("secret")
    template = '<?xml version="1.0"?><!DOCTYPE d [<!ENTITY e {}>]><d>Pay &e; now</d>'
    assert text_of(template.format(f'SYSTEM "{(tmp_path / "private").as_uri()}"').encode()) == "<d> Pay &e; now </>"
    assert proof_of(template.format('"5"').encode()) != proof_of(template.format('"6"').encode())


def test_what_is_not_well_formed_is_plain_text():
    assert text_of(b"<order><sum>5</order>") == "<order><sum>5</order>"
