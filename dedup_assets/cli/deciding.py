"""The decisions of the review page, as commands."""

import getpass
from collections.abc import Callable
from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import Invocation, JsonOption, OwnerOption, add_commands, open_home, parse_selection
from dedup_assets.cli.processing import hand_off
from dedup_assets.errors import OvertakenError, UsageError

if TYPE_CHECKING:
    from dedup_assets.actions.decision_log import Decision
    from dedup_assets.home import Home

ByOption = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who decides. [default: the login name]")]
SeenOption = Annotated[
    str | None, typer.Option(metavar="TOKEN", help="From `decide seen`: refuse if the documents have changed since.")
]


def _command_on_ids(action: str, metavars: list[str], summary: str) -> Callable[..., None]:
    """Makes the command for a decision that takes nothing but ids, with an argument for each of `metavars`."""

    def command(
        invocation: Invocation, by: ByOption = None, seen: SeenOption = None, json: JsonOption = False, **ids: str
    ) -> None:
        _decide(invocation, by, json, action, *(ids[each.lower()] for each in metavars), seen=seen)

    first, *options, _ = signature(command).parameters.values()
    arguments = [
        first.replace(name=each.lower(), annotation=Annotated[str, typer.Argument(metavar=each)]) for each in metavars
    ]
    command.__signature__ = Signature([first, *arguments, *options])  # type: ignore[attr-defined]
    command.__name__, command.__doc__ = action, summary
    return command


def correct(
    invocation: Invocation,
    document_id: Annotated[str, typer.Argument(metavar="DOCUMENT_ID")],
    fields: Annotated[list[str], typer.Argument(metavar="FIELD=VALUE...", help="Such as number=A-17 total=120.50")],
    by: ByOption = None,
    seen: SeenOption = None,
    json: JsonOption = False,
) -> None:
    """Set invoice fields that were misread."""
    from dedup_assets.invoices.corrections import CORRECTABLE

    values = {name: value for name, _, value in (field.partition("=") for field in fields)}
    if wrong := [name for name, value in values.items() if name not in CORRECTABLE or not value.strip()]:
        raise UsageError(f"{wrong[0]}: write FIELD=VALUE, with one of {', '.join(CORRECTABLE)}")
    _decide(invocation, by, json, "correct", document_id, values, seen=seen)


def seen(
    invocation: Invocation, document_ids: Annotated[list[str], typer.Argument(metavar="DOCUMENT_ID [OTHER_ID]")]
) -> None:
    """Print a token for documents as they are now, to give to a decision as --seen."""
    from dedup_assets.actions import decision_log

    with open_home(invocation.settings()) as home:
        terminal.echo(decision_log.seen(home, *document_ids))


def undo(
    invocation: Invocation,
    decision_id: Annotated[int, typer.Argument(metavar="DECISION", min=1, max=2**63 - 1)],
    by: ByOption = None,
    json: JsonOption = False,
) -> None:
    """Take a decision back."""
    _decide(invocation, by, json, "undo", decision_id)


def list_(
    invocation: Invocation,
    document_ids: Annotated[list[str] | None, typer.Argument(metavar="[DOCUMENT_ID]...", show_default=False)] = None,
    owner: OwnerOption = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="At most so many.")] = 50,
    json: JsonOption = False,
) -> None:
    """Show decisions, the newest first."""
    from dedup_assets.actions import decisions

    settings = invocation.settings()
    owner = parse_selection(settings, owner).owner
    with open_home(settings) as home:
        made = decisions.history(home, owner=owner, document_ids=document_ids or None, limit=limit)
    if json:
        terminal.print_json(made)
    elif made:
        rows = [
            (each.decision_id, _describe(each), each.made_by, f"{each.made_at:%Y-%m-%d %H:%M} UTC", each.undone_by)
            for each in made
        ]
        terminal.table(rows, ("", "decision", "by", "at", "undone by"))
    else:
        terminal.echo("There are no decisions.")


def _decide(
    invocation: Invocation, by: str | None, json: bool, action: str, *subjects: object, **seen: str | None
) -> None:
    """Calls the function of `actions.decisions` that is named `action`, and prints the decision."""
    from dedup_assets.actions import decisions

    with open_home(invocation.settings()) as home:
        try:
            made = getattr(decisions, action)(home, *subjects, by=by or login_name(), **seen)
        except OvertakenError as error:
            raise UsageError(f"{error}; to decide all the same, give --seen {error.seen}") from None
        if json:
            terminal.print_json(made)
        elif made.undone_at:
            terminal.echo(f"Undid decision {made.decision_id}: {_describe(made)}")
        else:
            announce(invocation, made)
            if action == "release" and _is_no_payable(home, made.document_ids[0]):
                terminal.echo("It is no invoice, so nothing is paid for it. If it is a bill, use `decide correct`.")
        hand_off(home)


def announce(invocation: Invocation, made: "Decision") -> None:
    terminal.echo(f"Decision {made.decision_id}: {_describe(made)}")
    terminal.echo(f"To take it back: {invocation.command('decide', 'undo', str(made.decision_id))}")


def _is_no_payable(home: "Home", document_id: str) -> bool:
    from dedup_assets.reports.entities import best_invoice, find_documents

    with home.ledger.read() as connection:
        invoice = best_invoice(find_documents(connection, [document_id])[0].invoices)
    return not (invoice and invoice.payable)


def _describe(decision: "Decision") -> str:
    fields = [f"{name}={value}" for name, value in (decision.fields or {}).items()]
    return " ".join([decision.kind.replace("_", "-"), *decision.document_ids, *fields])


def login_name(otherwise: str = "") -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        if otherwise:
            return otherwise
        raise UsageError("this account has no login name: say who decides, with --by NAME") from None


app = typer.Typer(help="Decide on documents, or undo a decision.")
add_commands(
    app,
    _command_on_ids("same", ["KEPT_ID", "COPY_ID"], "Two documents are one: the copy is merged into the other."),
    _command_on_ids("both_stand", ["DOCUMENT_ID", "OTHER_ID"], "Two documents are both real."),
    _command_on_ids("supersedes", ["NEWER_ID", "OLDER_ID"], "The first document takes the place of the second."),
    _command_on_ids("split", ["DELIVERY_ID"], "A duplicate is none, and becomes a document of its own."),
    correct,
    _command_on_ids("release", ["DOCUMENT_ID"], "A held document is right as it stands."),
    _command_on_ids("reject", ["DOCUMENT_ID"], "A document is not to be paid, now or when it comes again."),
    _command_on_ids(
        "delete", ["DOCUMENT_ID"], "A document is not wanted. This soft delete is recorded, and can be undone."
    ),
    undo,
    seen,
    list_,
)
