"""Serves the page on loopback, to the holder of the token only."""

import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from memctl.errors import MemctlError
from memctl.memory import Memory
from memctl.web.api import routes

_STATIC = Path(__file__).with_name("static")
# The only paths that need no token. They hold no memories. The types are given because Windows may misreport them.
_FILES = {"/": ("index.html", "text/html"), "/style.css": ("style.css", "text/css")}
_FILES |= {f"/{path.name}": (path.name, "text/javascript") for path in _STATIC.glob("*.js")}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _refusal(request: Request, hosts: set[str], token: str) -> Response | None:
    # Host stops a site that points its own name at this machine, and Origin one that posts here from a page.
    host = request.headers.get("host")
    if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return JSONResponse({"error": "Use the address that `memctl ui` printed."}, 403)
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    given = bearer or request.query_params.get("token", "")
    if request.url.path not in _FILES and not secrets.compare_digest(given.encode(), token.encode()):
        return JSONResponse({"error": "The token is missing or old. Open the address that `memctl ui` printed."}, 401)
    return None


def build_app(memory: Memory, token: str, port: int) -> Starlette:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = _refusal(request, hosts, token) or await call_next(request)
        response.headers.update(_HEADERS)
        return response

    async def file(request: Request) -> Response:
        name, kind = _FILES[request.url.path]
        return FileResponse(_STATIC / name, media_type=kind)

    pages = [Route(path, file) for path in _FILES]
    return Starlette(routes=[*pages, *routes(memory)], middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


def serve(memory: Memory, port: int, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise MemctlError(f"Cannot listen on port {port}: {error.strerror}. Give another --port, or none.") from None
    # Replies go out in two writes, and without this the second waits 40 ms for an acknowledgement of the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    config = uvicorn.Config(build_app(memory, token, port), log_level="warning", lifespan="off", ws="none")
    server = uvicorn.Server(config)
    announce(f"http://127.0.0.1:{port}/?token={token}")
    server.run([listener])
