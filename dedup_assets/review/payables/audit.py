"""The page of the audit's findings."""

from msgspec import msgpack
from starlette.responses import JSONResponse, Response

from dedup_assets.reports.audit.records import DuplicateSet
from dedup_assets.review.payables.audit_process import AuditRequest
from dedup_assets.review.payables.invoices import dates_of_issue
from dedup_assets.review.visit import Visit, wants_json
from dedup_assets.store.views import Selection

INVOICES_SHOWN = 10
"""Of one set."""


def show_audit(visit: Visit) -> Response:
    """Shows the latest findings. The page's script asks for JSON while it waits for the first."""
    request = AuditRequest(Selection(visit.owner, *dates_of_issue(visit)), alone=visit.visitor.owner is not None)
    state = visit.request.app.state.audits.latest(request)
    running, findings = state.is_running, state.findings
    if wants_json(visit.request):
        return JSONResponse({"running": running})
    offset, size = visit.window
    packed = findings.sets[offset : offset + size] if findings else []
    sets = [msgpack.decode(each, type=DuplicateSet) for each in packed]
    listed = [[*each.invoices, *each.credit_notes] for each in sets]
    rows = visit.document_rows(invoice.document_id for each in listed for invoice in each[:INVOICES_SHOWN])
    # Findings may be older than a purge.
    purged = [any(invoice.document_id not in rows for invoice in each[:INVOICES_SHOWN]) for each in listed]
    grouped = any(each.group and each.owner == visit.owner for each in visit.home.settings.invoices.companies)
    return visit.render(
        "audit.html",
        state=state,
        running=running,
        findings=findings,
        sets=list(zip(sets, listed, purged, strict=True)),
        shown=INVOICES_SHOWN,
        without_group=request.alone and grouped,
    )
