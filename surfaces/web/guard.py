"""What stands before every route: the Host and Origin headers, and the token."""

import hmac
from collections.abc import Sequence
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...errors import WakelineError
from ...workspace.identity import USER
from .access import Access, Tokens

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
ADDRESS_BYTES_MAX = 16_384
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
_HEADERS = {"content-security-policy": _POLICY, "x-content-type-options": "nosniff", "referrer-policy": "same-origin"}
_NO_TOKEN = (
    "This needs a token. Open the address that `wakeline serve` printed, or send the header"
    " Authorization: Bearer TOKEN."
)


class _Revoked(Exception):
    pass


class Guard:
    def __init__(self, app: ASGIApp, names: Sequence[str], port: int, owner_token: str, tokens: Tokens) -> None:
        """`names` are those by which the server may be addressed. A tunnel may put another port after one."""
        self._app = app
        self._names = {name.lower() for name in names}
        # Cookies ignore ports, so two servers on one machine would overwrite each other's.
        self._cookie = f"wakeline-{port}"
        self._owner_token = owner_token
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = Request(scope)
        token = self._token_of(request)
        try:
            refusal = self._refusal(request, token)
        except WakelineError:
            refusal = PlainTextResponse("The file of tokens is damaged; `wakeline token` says more.", 500)

        async def checked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            elif message.get("more_body") and self._access_of(token) is None:
                # A stream may stay open for days.
                await send({"type": "http.response.body"})
                raise _Revoked
            await send(message)

        with suppress(_Revoked):
            await (refusal or self._app)(scope, receive, checked)

    def _refusal(self, request: Request, token: str) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name, colon, port = host.rpartition(":")
        if (name if colon and port.isdigit() else host) not in self._names:
            return PlainTextResponse("This server does not answer to that host name.", 421)
        if origin is not None and origin.lower() != f"{request.scope['scheme']}://{host}":
            return PlainTextResponse("Pages of other origins may not use this server.", 403)
        if len(request.scope["raw_path"]) + len(request.scope["query_string"]) > ADDRESS_BYTES_MAX:
            return PlainTextResponse(f"An address has at most {ADDRESS_BYTES_MAX} bytes.", 414)
        if (access := self._access_of(token)) is None:
            return PlainTextResponse(_NO_TOKEN, 401, {"www-authenticate": "Bearer"})
        request.state.access = access
        if "token" in request.query_params and "text/html" in request.headers.get("accept", ""):
            return self._signed_in(request, token)
        return None

    def _signed_in(self, request: Request, token: str) -> Response:
        """The token moves from a browser's address into a cookie, so that the address can be shared."""
        response = RedirectResponse(request.url.remove_query_params("token"), 303)
        response.set_cookie(self._cookie, token, httponly=True, secure=request.scope["scheme"] == "https")
        return response

    def _token_of(self, request: Request) -> str:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return given.strip()
        # A browser adds the cookie by itself, so it must not suffice for a write.
        kept = request.cookies.get(self._cookie, "") if request.method in ("GET", "HEAD") else ""
        return request.query_params.get("token", kept)

    def _access_of(self, token: str) -> Access | None:
        if hmac.compare_digest(token.encode(), self._owner_token.encode()):
            return Access(USER)
        return self._tokens.access_of(token)
