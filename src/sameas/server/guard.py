"""The checks that every request passes, and the headers that every response gets."""

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sameas.formats.limits import MB
from sameas.server.access import Access
from sameas.server.messages import Refusal, error_response

_KEYED = re.compile(r"/key/([^/]+)(/.*)", re.DOTALL)
_RECONCILIATION = re.compile(r"/reconcile(/.*)?", re.DOTALL)
_PAGE = re.compile(r"/|/static/(\w+/)?[^/]+")
_REVIEWS, _TEXTS = "/page/reviews", "/page/texts"
_STATE = "/api/state"

_EVERY_RESPONSE = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
_PREFLIGHT = _ANY_ORIGIN | {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, X-Requested-With",
    "Access-Control-Max-Age": "600",
}


def _is_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    """Sets `request.auth`, which says whether the client may learn anything of the KB."""

    def __init__(self, app: ASGIApp, access: Access, has_own_kb: bool) -> None:
        self._app, self._access, self._has_own_kb = app, access, has_own_kb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, app = Headers(scope=scope), self._app
        key, path = keyed.groups() if (keyed := _KEYED.fullmatch(scope["path"])) else (None, scope["path"])
        # The reconciliation manifest can only ask for an API key, which clients send with nothing before it.
        has_token = _is_secret(re.sub(r"(?i)^bearer +", "", headers.get("authorization", "")), self._access.secret)
        has_secret = has_token or (key is not None and _is_secret(key, self._access.key))
        scope = {**scope, "root_path": f"/key/{key}" if key else "", "auth": has_secret or not self._access.token}
        is_reconciliation = bool(_RECONCILIATION.fullmatch(path))
        # With a token of the user's own, a client without it gets only a manifest that asks for it.
        allows_any_origin = is_reconciliation and (has_secret or not self._has_own_kb or bool(self._access.token))
        added = _EVERY_RESPONSE | (_ANY_ORIGIN if allows_any_origin else {"X-Frame-Options": "DENY"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = MutableHeaders(scope=message)
                for name, value in added.items():
                    present.setdefault(name, value)
            await send(message)

        try:
            self._check_host(headers)
            if is_reconciliation and scope["method"] == "OPTIONS":
                app = Response(status_code=204, headers=_PREFLIGHT)
            elif _is_foreign(headers) and not allows_any_origin and not _PAGE.fullmatch(path):
                raise Refusal(403, "Other websites may use only the address that the server printed for OpenRefine.")
            elif key is not None:
                self._check_key(key, is_reconciliation or path == "/nif")
            elif not has_token:
                self._check_needs_no_token(scope, path)
            receive = self._limited(receive, headers, is_upload=path == _REVIEWS or path.startswith(_TEXTS))
        except Refusal as refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            app = error_response(refusal.status, refusal.message, challenge)
        return await app(scope, receive, send_with_headers)

    def _check_host(self, headers: Headers) -> None:
        if not self._access.knows_host(host := headers.get("host", "")):
            raise Refusal(403, f"This server does not go by the name {host[:80]!r}. Start it with --allow-host NAME.")

    def _check_key(self, key: str, is_opened_by_key: bool) -> None:
        if not is_opened_by_key or not _is_secret(key, self._access.key):
            raise Refusal(401, "The key in this address is wrong. Use the one that the server printed when it started.")

    def _check_needs_no_token(self, scope: Scope, path: str) -> None:
        if self._access.token and not _is_public(scope, path):
            raise Refusal(401, "This server needs its token. Send the header Authorization: Bearer TOKEN.")
        if path.startswith(_STATE):
            raise Refusal(401, "A state needs the server's token. Send the header Authorization: Bearer TOKEN.")
        if path.startswith((_REVIEWS, _TEXTS)):
            raise Refusal(
                401,
                "Reviews and corrected texts need the token in the address that the server printed. "
                "Open that address, or send the header Authorization: Bearer TOKEN.",
            )

    def _limited(self, receive: Receive, headers: Headers, is_upload: bool) -> Receive:
        """Refuses a body that is declared too long at once, and any other as soon as it has grown so."""
        limit = self._access.upload_bytes if is_upload else self._access.body_bytes
        option = "--max-upload" if is_upload else "--max-body"
        too_long = Refusal(413, f"The body is over the limit of {limit / MB:g} MB. Send less, or raise {option}.")
        declared, received = headers.get("content-length", ""), 0
        if declared.isdecimal() and float(declared) > limit:
            raise too_long

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_long
            return message

        return counting


def _is_foreign(headers: Headers) -> bool:
    origin = headers.get("origin")
    if origin is not None and origin.partition("://")[2].lower() != headers["host"].lower():
        return True
    # Browsers send no Origin when another site embeds or opens an address.
    return headers.get("sec-fetch-site") in ("cross-site", "same-site")


def _is_public(scope: Scope, path: str) -> bool:
    is_manifest = path.rstrip("/") == "/reconcile" and not scope["query_string"]
    is_open = is_manifest or path in ("/api/health", "/openapi.json") or bool(_PAGE.fullmatch(path))
    return is_open and scope["method"] in ("GET", "HEAD")
