"""Trading a token for a session. The token travels once, in a form's body, and never in an address."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from dedup_assets.review.access import COOKIE, SESSION_SECONDS
from dedup_assets.review.visit import TEMPLATES, Visit, on_this_site


async def sign_in(request: Request) -> Response:
    then = on_this_site(request.query_params.get("then", "/"))
    response = RedirectResponse(then, 303)
    if not request.app.state.access.tokens:
        return response
    if request.method != "POST":
        return HTMLResponse(TEMPLATES.get_template("sign_in.html").render(refused=False))
    async with request.form(max_files=0) as fields:
        session = request.app.state.access.sign_in(str(fields.get("token", "")))
    if session is None:
        return HTMLResponse(TEMPLATES.get_template("sign_in.html").render(refused=True), 401)
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, session, SESSION_SECONDS, httponly=True, samesite="lax", secure=secure)
    return response


def sign_out(visit: Visit) -> Response:
    visit.request.app.state.access.sign_out(visit.request)
    response = visit.redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response
