"""Keeps credentials out of everything that is stored or shown."""

import hashlib
import os
import re
from itertools import pairwise
from typing import Any
from urllib.parse import unquote_plus

from dedup_assets.errors import DedupError
from dedup_assets.settings import FeedSettings

MARK = "REDACTED"

# A colon that is followed by no port starts a password, even if that was typed with a bare `/`, `?` or `#` in it.
_USERINFO = re.compile(r"^([a-z][a-z0-9+.-]*://)((?:[^/?#:\[]*:(?!\d*(?:[/?#]|$))[^@]*+)?[^/?#]*)@", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[?&;#])([^=?&;#/]{1,100})=((?:[^&#;?]+|[;?](?![\w.-]{1,100}=))*+)")
# Within text, a value ends at a space or a closing quote. An apostrophe inside a word is a part of it.
_PARAMETER_IN_TEXT = re.compile(
    r"""(?<=[?&;#])([^=?&;#/]{1,100})=(["']?(?:[^&#;?\s"'<>]+|'(?=\w)|[;?](?![\w.-]{1,100}=))*+)"""
)
_LINK_START = re.compile(r"[a-z][a-z0-9]{1,10}://", re.IGNORECASE)
_LOGIN_IN_TEXT = re.compile(
    r"([a-z][a-z0-9]{1,10}://)"
    r"""((?:[^/?#:\[\s"<>]*+:(?!\d*(?:[/?#\s"'<>,;:)]|$))(?:[^@\s"<>]*+(?=@)|[^@/\n"<>]*+))?[^/?#\s"<>]*)@""",
    re.IGNORECASE,
)
_PASSWORD = re.compile(r"passw(or)?d|passphrase|(^|[^a-z])(pass|pwd?)$")
_SECRET = re.compile(
    r"token|secret|signature|credential|authori[sz]ation|hmac|jwt|bearer|sess(ion)?.?id|accessid|hdnt[sl]"
    r"|(api|access|auth|app|private|account|license|subscription|resource|rl).?key"
    r"|(^|[^a-z])(key|sig|sign|auth|tempauth|code|sas|sid|session|ticket|otp)$"
)
# These schemes sign a link's path, so none of their parameters tells which file is meant, and all of them
# change when the link is signed again. Each is known by the parameters on its left.
_SIGNING_SCHEMES = [
    ({"x-amz-signature"}, re.compile(r"x-amz-.*")),
    ({"x-goog-signature"}, re.compile(r"x-goog-.*")),
    ({"signature", "awsaccesskeyid"}, re.compile(r"signature|expires|awsaccesskeyid|x-amz-security-token")),
    ({"signature", "googleaccessid"}, re.compile(r"signature|expires|googleaccessid")),
    ({"signature", "key-pair-id"}, re.compile(r"signature|expires|policy|key-pair-id")),
    ({"sig", "sv"}, re.compile(r"sig|s[vetpr]|spr|sk[a-z]+")),
]


def redact(location: str) -> str:
    """Returns the location without its credentials. Redacting twice changes nothing more.

    A token may be all that tells two files apart, so it leaves a digest behind; a password, which could be
    guessed from one, does not. Secrets are known by their parameter's name: one inside the path is not seen.
    """
    if "://" not in location:
        return location
    return _without_secrets(_USERINFO.sub(_without_login, location), _PARAMETER)


def _without_secrets(link: str, parameter: re.Pattern[str]) -> str:
    if "=" not in link:
        return link
    names = {_name(match) for match in parameter.finditer(link)}
    signing = [parameters for marks, parameters in _SIGNING_SCHEMES if marks <= names]

    def without_secret(match: re.Match[str]) -> str:
        name, value = _name(match), match[2]
        if not value or value.startswith(MARK):
            return match[0]
        if _PASSWORD.search(name) or any(parameters.fullmatch(name) for parameters in signing):
            return f"{match[1]}={MARK}"
        if _SECRET.search(name) or _carries_secret(value):
            return f"{match[1]}={_digest(value)}"
        return match[0]

    return parameter.sub(without_secret, link)


def redact_text(text: str) -> str:
    """Returns the text with every link in it redacted.

    A link may hold spaces and quotes, so nothing shows where it ends: all up to the next link is searched.
    """
    if "://" not in text:
        return text
    text = _LOGIN_IN_TEXT.sub(_without_login, text) if "@" in text else text
    # A link that is a parameter's value belongs to the link before it.
    starts = [link.start() for link in _LINK_START.finditer(text)]
    starts = starts[:1] + [start for start in starts[1:] if text[start - 1] != "="]
    pieces = [text[start:end] for start, end in pairwise([0, *starts, len(text)])]
    return pieces[0] + "".join(_without_secrets(piece, _PARAMETER_IN_TEXT) for piece in pieces[1:])


def redact_name(name: str) -> str:
    """Redacts an id or a source, which is most often one link but may be any text with links in it."""
    return redact_text(redact(name))


def redact_values(value: Any) -> Any:
    """Returns a JSON value with every link in it redacted."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, dict):
        return {redact_values(key): redact_values(each) for key, each in value.items()}
    return [redact_values(each) for each in value] if isinstance(value, list | tuple) else value


def redact_settings(feed: FeedSettings) -> FeedSettings:
    """Returns the feed's settings without credentials, as they may be stored."""
    public = {"name": redact(feed.name), "location": redact(feed.location), "options": _public_options(feed.options)}
    return feed.model_copy(update=public)


def secret_from_env(variable: str, error: type[DedupError]) -> str:
    if value := os.environ.get(variable, "").strip("\r\n"):
        return value
    raise error(f"the environment variable {variable} is not set")


def _public_options(options: dict[str, Any]) -> dict[str, Any]:
    def public(name: str, value: Any) -> Any:
        name = name.lower()
        if name.endswith("_env"):
            return value
        if isinstance(value, dict):
            return _public_options(value)
        is_secret = (_PASSWORD.search(name) or _SECRET.search(name)) and not name.endswith("_url")
        return MARK if is_secret and isinstance(value, str) else redact_values(value)

    return {name: public(name, value) for name, value in options.items()}


def _name(parameter: re.Match[str]) -> str:
    return unquote_plus(parameter[1]).lower()


def _carries_secret(value: str) -> bool:
    """Tells whether a parameter's value has secret parameters of its own, as a link inside a link may."""
    inner = unquote_plus(value)
    names = map(_name, _PARAMETER.finditer(inner))
    return bool(_USERINFO.match(inner)) or any(_SECRET.search(name) or _PASSWORD.search(name) for name in names)


def _without_login(match: re.Match[str]) -> str:
    scheme, user = match[1], match[2].partition(":")[0]
    # Where the user's name picks the mailbox or container it is no secret. On the web it is often an API key.
    return f"{scheme}{_digest(user) if scheme.lower().startswith(('http', 's3')) else user}@"


def _digest(secret: str) -> str:
    if secret.startswith(MARK):
        return secret
    return f"{MARK}-{hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:16]}"
