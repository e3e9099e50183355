"""The ledger keeps what a search index needs."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op
from iso4217 import Currency

revision = "0007"
down_revision = "0006"

ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _sample_shingles()
    _keep_passages()
    _link_mails()
    _list_invoices()
    _index_words()
    _tally_cohorts()


def _tally_cohorts() -> None:
    op.execute("DELETE FROM tallies")
    op.add_column("tallies", sa.Column("places", sa.LargeBinary))
    op.drop_index("tallies_by_owner", "tallies")
    op.create_index("tallies_by_owner", "tallies", ["owner", "topic", "subject", "feed", "day", "block", "count"])

    on_sqlite = op.get_bind().dialect.name == "sqlite"
    holds = (
        "coalesce(json_extract(ROW.published, '$.held'), '')"
        if on_sqlite
        else """split_part(split_part(coalesce(ROW.published, ''), '"held":[', 2), ']', 1)"""
    )
    values = {"invoices": "(ROW.invoices IS NULL)", "published": holds}
    differs = " IS NOT " if on_sqlite else " IS DISTINCT FROM "
    for table, columns in (
        ("deliveries", ("outcome", "reason", "document", "day", "metadata", "flags")),
        ("documents", ("state", "flags", "invoices", "published")),
    ):
        op.execute(f"DROP TRIGGER {table}_changed" + ("" if on_sqlite else f" ON {table}"))
        watched = [values.get(column, f"ROW.{column}") for column in columns]
        changed = " OR ".join(each.replace("ROW", "OLD") + differs + each.replace("ROW", "NEW") for each in watched)
        _drop_tallies_when(table, columns, changed, "= OLD.id / 4096")
    blocks = "IN (SELECT id / 4096 FROM deliveries WHERE content = OLD.id)"
    _drop_tallies_when("contents", ("media_type",), "OLD.media_type <> NEW.media_type", blocks)


def _drop_tallies_when(table: str, columns: tuple[str, ...], changed: str, blocks: str) -> None:
    name, action = f"{table}_changed", f"DELETE FROM tallies WHERE block {blocks}"
    trigger = f"CREATE TRIGGER {name} AFTER UPDATE OF {', '.join(columns)} ON {table} FOR EACH ROW WHEN ({changed})"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} BEGIN {action}; END")
    else:
        function = f"FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT"
        op.execute(f"CREATE OR REPLACE {function} AS 'BEGIN {action}; RETURN NULL; END'")
        op.execute(f"{trigger} EXECUTE FUNCTION {name}()")


def _sample_shingles() -> None:
    op.add_column("fingerprints", sa.Column("shingles", sa.BigInteger))
    op.add_column("fingerprints", sa.Column("sample", sa.LargeBinary))
    op.add_column("segments", sa.Column("sampled", sa.BigInteger, nullable=False, server_default=sa.text("0")))


def _link_mails() -> None:
    op.create_table(
        "mails",
        sa.Column("document", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("content", ROW_ID, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("headers", TEXT, nullable=False),
        sa.Column("thread", TEXT),
        sa.Column("omitted", TEXT),
    )
    op.create_index("mails_by_content", "mails", ["content"])
    op.create_table(
        "mail_keys",
        sa.Column("key", sa.LargeBinary, primary_key=True),
        sa.Column("own", sa.Boolean, primary_key=True),
        sa.Column("document", ROW_ID, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("mail_keys_by_document", "mail_keys", ["document"])


def _keep_passages() -> None:
    op.create_table(
        "cuttings",
        sa.Column("document", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("owner", TEXT, nullable=False),
        sa.Column("due", sa.Boolean, nullable=False),
        sa.Column("stamp", TEXT),
    )
    op.create_table(
        "passages",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("passage_id", TEXT, nullable=False),
        sa.Column("owner", TEXT, nullable=False),
        sa.Column("text", TEXT),
        sa.Column("dirty", sa.Boolean, nullable=False),
        sa.Column("cursor", ROW_ID),
        sa.Column("moved", ROW_ID),
    )
    op.create_table(
        "passage_places",
        sa.Column("document", ROW_ID, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("passage", ROW_ID, nullable=False),
        sa.Column("page", sa.Integer),
        sa.Column("headings", TEXT, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "passage_refusals",
        sa.Column("consumer", TEXT, primary_key=True),
        sa.Column("passage", ROW_ID, primary_key=True),
        sa.Column("cursor", ROW_ID, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("retry_at", sa.Float, nullable=False),
    )
    op.create_index("passages_by_id", "passages", ["passage_id"], unique=True)
    op.create_index("passage_places_by_passage", "passage_places", ["passage"])
    for name, table, columns, where in (
        ("cuttings_due", "cuttings", ["owner"], "due"),
        ("passages_by_cursor", "passages", ["cursor"], "cursor IS NOT NULL"),
        ("passages_by_owner", "passages", ["owner", "cursor"], "cursor IS NOT NULL"),
        ("passages_by_moved", "passages", ["moved"], "moved IS NOT NULL"),
        ("passages_dirty", "passages", ["id"], "dirty"),
    ):
        op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _index_words() -> None:
    on_sqlite = (
        "CREATE VIRTUAL TABLE {0}_fts USING fts5(owner_key, words, content={0}, content_rowid=id, columnsize=0, "
        """prefix='2 3', tokenize="ascii tokenchars '_'")""",
        "CREATE TRIGGER {0}_inserted AFTER INSERT ON {0} BEGIN "
        "INSERT INTO {0}_fts (rowid, owner_key, words) VALUES (NEW.id, NEW.owner_key, NEW.words); END",
        "CREATE TRIGGER {0}_deleted AFTER DELETE ON {0} BEGIN INSERT INTO {0}_fts ({0}_fts, rowid, owner_key, words) "
        "VALUES ('delete', OLD.id, OLD.owner_key, OLD.words); END",
    )
    on_postgresql = (
        "CREATE OR REPLACE FUNCTION search_terms(owner_key text, words text) RETURNS tsvector LANGUAGE sql IMMUTABLE "
        "AS $$ SELECT array_to_tsvector(owner_key || CASE WHEN sum(octet_length(word)) >= 1000000 "
        "THEN ARRAY['_many'] ELSE array_agg(word) END) "
        "FROM (SELECT DISTINCT unnest(string_to_array(btrim(words), ' ')) AS word) AS found $$",
        "ALTER TABLE {0} ADD terms tsvector GENERATED ALWAYS AS (search_terms(owner_key, words)) STORED",
        "CREATE INDEX {0}_by_terms ON {0} USING gin (terms)",
    )
    for name in ("search_texts", "search_names"):
        op.create_table(
            name,
            sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
            sa.Column("owner_key", TEXT, nullable=False),
            sa.Column("words", TEXT, nullable=False),
        )
        op.create_index(f"{name}_by_owner", name, ["owner_key", "id"])
        for statement in on_sqlite if op.get_bind().dialect.name == "sqlite" else on_postgresql:
            op.execute(statement.format(name))
    op.create_table("search_due", sa.Column("document", ROW_ID, primary_key=True, autoincrement=False))


def _list_invoices() -> None:
    texts = ("owner", "status", "kind", "currency", "supplier", "number", "issued_on")
    listed = op.create_table(
        "invoice_list",
        sa.Column("document", ROW_ID, primary_key=True, autoincrement=False),
        *(sa.Column(name, TEXT, nullable=False) for name in texts),
        sa.Column("total", sa.Float, nullable=False),
    )
    following = sa.text(
        "SELECT id, owner, published FROM documents WHERE id > :after AND published LIKE :part ORDER BY id LIMIT 5000"
    ).bindparams(part='%"invoice":{%')
    decimals = {each.code: each.exponent for each in Currency if each.exponent is not None}
    connection, after = op.get_bind(), -1
    while rows := connection.execute(following, {"after": after}).all():
        connection.execute(
            listed.insert(), [_listed(key, owner, json.loads(told), decimals) for key, owner, told in rows]
        )
        after = rows[-1].id
    for key in ("supplier", "number", "issued_on", "total"):
        others = [name for name in (*texts, "total") if name != key]
        op.create_index(f"invoice_list_by_{key}", "invoice_list", [key, "document", *others])


def _listed(document: int, owner: str, published: dict[str, Any], decimals: dict[str, int]) -> dict[str, Any]:
    fields, held, status = published["invoice"], published.get("held"), published.get("state", "live")
    if status == "live" and "baseline" in published.get("flags", ()):
        status = "paid"
    elif status == "live" and held:
        status = "copy" if held == ["invoice_copy"] else "held"
    elif status == "live":
        status = "handed_on" if published.get("payable") else "not_payable"
    minor = fields["total_minor"]
    total = -1e30 if minor is None else minor / 10 ** decimals.get(fields["currency"], 2)
    row = {"document": document, "owner": owner, "status": status, "total": total}
    row |= {name: fields[name] or "" for name in ("kind", "currency", "issued_on")}
    return row | {name: (fields[name] or "").casefold()[:100] for name in ("supplier", "number")}
