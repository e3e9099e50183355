import pytest

from dedup_assets.errors import UsageError
from dedup_assets.invoices.columns.vendor_master import read_vendor_master
from dedup_assets.invoices.matching.master import load_master
from dedup_assets.settings import InvoiceSettings, Supplier, load_settings
from dedup_assets_tests.harness import Harness

BRITISH, GERMAN = "GB82WEST12345698765432", "DE89370400440532013000"
ALDER = Supplier(
    name="Alder Works Ltd",
    aliases=("Alder Yard",),
    vendor_id="23",
    tax_ids=("GB123456782",),
    accounts=(BRITISH, GERMAN),
)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "vendors.csv").write_text(content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        f"vendor_id,name,aliases,tax_id,accounts\n23,Alder Works Ltd,Alder Yard,GB 123 4567 82,{BRITISH}; {GERMAN}\n",
        f"List\nVendor;Name 1;VAT No;IBAN\n23;Alder Works Ltd;GB123456782;{BRITISH}\n0023;Alder Yard;;{GERMAN}\n",
        f"Code,Supplier,Alias,Tax ID,IBAN 1,IBAN 2\n23,Alder Works Ltd,Alder Yard,gb123456782,{BRITISH},{GERMAN}\n,,",
    ],
)
def test_a_vendor_in_one_row_or_several(saved, content):
    assert read_vendor_master(saved(content)) == (ALDER,)


def test_owners_keep_their_vendors_apart(saved):
    found = read_vendor_master(saved(f"name,iban,owner\nAlder,{BRITISH},north\nAlder,{GERMAN},\n"))
    assert [(each.owner, each.accounts) for each in found] == [("north", (BRITISH,)), (None, (GERMAN,))]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("code,iban\n1,\n", "no column gives the vendor's name"),
        (f"name,iban\nAlder,{BRITISH[:-1]}3\n", "line 2, column iban: .* check digits"),
        ("name,account\nA,1\nB,1.23457E+11\n", "line 3, column account: .* spreadsheet"),
        (f"name,iban\nAlder,\n,{BRITISH}\n", "line 3, column name: it is empty"),
        ("id,name\n7,\n", "line 2, column name: vendor 7 has no name"),
        ("name,iban\nAlder, Ltd,x\n", "line 2: it has 3 cells"),
    ],
)
def test_a_bad_file_names_line_and_column(saved, content, cause):
    with pytest.raises(UsageError, match=rf"vendors\.csv: {cause}"):
        read_vendor_master(saved(content))


def test_settings_name_the_file_without_reading_it(tmp_path):
    (tmp_path / "dedup.toml").write_text('[invoices]\nvendor_master = "missing.csv"\n')
    settings = load_settings(config=tmp_path / "dedup.toml")
    with pytest.raises(UsageError, match=f"{tmp_path}/missing.csv: No such file"):
        load_master(settings.invoices)


def test_it_is_read_once_and_its_version_follows_only_what_matters(saved):
    def version(content):
        settings = InvoiceSettings(vendor_master=saved(content))
        assert load_master(settings) is load_master(settings)
        return load_master(settings).version

    first = version("id,name,balance\n1,Alder,5\n2,Birch,6\n")
    assert first == version("id,name,balance\n2,Birch,60\n1,Alder,5\n") != version("id,name\n1,Alder\n3,Birch\n")


def test_a_change_takes_effect_with_no_new_delivery(saved, tmp_path):
    harness = Harness(tmp_path, workers=1, invoices=InvoiceSettings(vendor_master=saved("id,name\n9,Birch Ltd\n")))
    paid = {"vendor_id": "23", "number": "1041", "issued_on": "2026-06-01", "total": "500.00"}
    bill = {"text": "a bill", "supplier": "Alder Works Ltd", "number": "AW-1041", "issued_on": "2026-08-14"}
    harness.run(harness.manifest([paid], "paid.csv"), baseline=True)
    harness.run(harness.manifest([bill | {"total": "600.00", "currency": "GBP"}]))
    assert harness.reviews() == []
    saved("id,name\n23,Alder Works Ltd\n")
    harness.run()
    assert [review.kind for review in harness.reviews()] == ["already_paid"]
    harness.home.close()
