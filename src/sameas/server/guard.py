"""The checks that every request passes, and the headers that every response gets."""

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sameas.formats.limits import MB
from sameas.server.access import Access
from sameas.server.messages import Refusal, error_response

_KEYED = re.compile(r"/key/([^/]+)(/.*)")
_RECONCILIATION = re.compile(r"/reconcile(/.*)?", re.DOTALL)
_PAGE = re.compile(r"/|/static/[^/]+")

_EVERY_RESPONSE = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, X-Requested-With",
    "Access-Control-Max-Age": "600",
}


def _is_secret(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        key, path = keyed.groups() if (keyed := _KEYED.fullmatch(scope["path"])) else (None, scope["path"])
        scope = {**scope, "root_path": "" if key is None else f"/key/{key}"}
        is_reconciliation = bool(_RECONCILIATION.fullmatch(path))
        added = _EVERY_RESPONSE | ({"Access-Control-Allow-Origin": "*"} if is_reconciliation else {})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = MutableHeaders(scope=message)
                for name, value in added.items():
                    present.setdefault(name, value)
            await send(message)

        headers, app = Headers(scope=scope), self._app
        try:
            self._check_host(headers)
            if not is_reconciliation and not _PAGE.fullmatch(path):
                _check_origin(headers)
            if is_reconciliation and scope["method"] == "OPTIONS":
                app = Response(status_code=204, headers=_PREFLIGHT)
            elif key is not None:
                self._check_key(key, is_reconciliation or path == "/nif")
            elif not _is_public(scope, path):
                self._check_token(headers)
            receive = self._limited(receive, headers, is_upload=path == "/page/reviews")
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

    def _check_token(self, headers: Headers) -> None:
        # The reconciliation manifest can only ask for an API key, which clients send with nothing before it.
        token = re.sub(r"(?i)^bearer +", "", headers.get("authorization", ""))
        if self._access.token and not _is_secret(token, self._access.token):
            raise Refusal(401, "This server needs its token. Send the header Authorization: Bearer TOKEN.")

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


def _check_origin(headers: Headers) -> None:
    origin = headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2].lower() != headers["host"].lower()
    # Browsers send no Origin when another site embeds or opens an address.
    if is_foreign or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise Refusal(403, "Requests from other websites are refused. Only /reconcile takes them.")


def _is_public(scope: Scope, path: str) -> bool:
    is_manifest = path.rstrip("/") == "/reconcile" and not scope["query_string"]
    is_open = is_manifest or path in ("/api/health", "/openapi.json") or bool(_PAGE.fullmatch(path))
    return is_open and scope["method"] in ("GET", "HEAD")
