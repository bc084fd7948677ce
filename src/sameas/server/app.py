"""The routes as one application, and the loop that serves it."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sameas.errors import SameasError
from sameas.server.guard import Guard
from sameas.server.messages import Json, Refusal, error_response
from sameas.server.routes import corrections as correction_routes
from sameas.server.routes import link as link_routes
from sameas.server.routes import page as page_routes
from sameas.server.routes import reconcile as reconcile_routes
from sameas.server.routes import review as review_routes
from sameas.server.routes import schemas
from sameas.server.routes import state as state_routes
from sameas.server.services import Services

PUBLIC_ROUTERS = (link_routes.routes, reconcile_routes.routes, state_routes.routes)
ROUTERS = (*PUBLIC_ROUTERS, review_routes.routes, correction_routes.routes, page_routes.routes)

_SECONDS_TO_FINISH = 3
_REFUSED = {
    "description": "The request was refused.",
    "content": {"application/json": {"schema": schemas.Error.model_json_schema()}},
}


def make_app(services: Services, on_start: Callable[[], None] = lambda: None) -> FastAPI:
    """`on_start` is called in the server's loop, before the first request."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        try:
            on_start()
            yield
        finally:
            services.close()

    app = FastAPI(
        title="sameas",
        version=link_routes.VERSION,
        summary="Link names to a knowledge base, and resolve rows as they come.",
        # FastAPI's own pages load their scripts from elsewhere.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        default_response_class=Json,
        responses={"4XX": _REFUSED},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = services
    for routes in ROUTERS:
        app.include_router(routes, include_in_schema=routes in PUBLIC_ROUTERS)
    app.mount("/static", page_routes.files)
    for kind in (SameasError, Refusal, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, access=services.access, has_own_kb=services.kb_name is not None)
    if services.access.token:
        scheme: dict[str, Any] = app.openapi()
        scheme["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        scheme["security"] = [{"token": []}]
    return app


async def _explain(request: Request, error: Exception) -> Json:
    # FastAPI wraps whatever goes wrong while it reads a body.
    if isinstance(refusal := error.__cause__ if isinstance(error, HTTPException) else error, Refusal):
        return error_response(refusal.status, refusal.message)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
        return error_response(400, " ".join(faults))
    if isinstance(error, HTTPException):
        return error_response(error.status_code, f"{error.detail}. /openapi.json describes the API.", error.headers)
    return error_response(400, str(error))


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, socket.AF_INET6 if ":" in host else socket.AF_INET)[0]
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SameasError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None
    # Connections inherit this. Without it a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(app: FastAPI) -> uvicorn.Server:
    # No access log: addresses hold users' text and keys.
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
    )
