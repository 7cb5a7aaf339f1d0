"""Which requests a server refuses, and the headers that keep its answers from other sites.

Any page in the user's browser can send a request to a port on this machine. So a request must name this machine as
its host, which defeats DNS rebinding, and a browser must say that it comes from our own page.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voiceclust.web.listening import is_loopback

# Makes the answer to a failed request from its status and its message.
ErrorResponse = Callable[[int, str], Response]

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
        "media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    """ASGI middleware. With `any_host`, the server has names that we cannot know, and the key protects it."""

    app: ASGIApp
    any_host: bool
    key: str | None
    body_limit: int
    error_response: ErrorResponse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        refusal = self._refusal(scope)
        answer = self.app if refusal is None else self.error_response(*refusal)
        await answer(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self.any_host and not is_loopback(_without_port(host)):
            return 403, "this server answers only to the names localhost and 127.0.0.1"
        # A link from elsewhere may open the page, which holds nothing private and changes nothing.
        is_page = scope["method"] in ("GET", "HEAD") and (
            scope["path"] == "/" or scope["path"].startswith("/assets/")
        )
        if is_page:
            return None
        if _is_from_another_site(headers, host):
            return 403, "this server refuses requests from other sites"
        if self.key is not None and not _has_key(headers, self.key):
            return 401, "the key is missing or wrong; send it as the header 'Authorization: Bearer KEY'"
        if int(headers.get("content-length", 0)) > self.body_limit:
            return 413, f"the request is larger than the limit of {self.body_limit:,} bytes"
        return None


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_from_another_site(headers: Headers, host: str) -> bool:
    """Browsers send these headers, and no page can forge them. Other programs send neither."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != host


def _has_key(headers: Headers, key: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    # Starlette decodes headers as Latin-1, so this gives back the bytes that were sent.
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), key.encode())
