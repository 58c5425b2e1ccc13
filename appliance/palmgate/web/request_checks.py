"""What every request must pass before any route sees it."""

from collections.abc import Collection, Mapping

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64_000
_SAFE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "frame-ancestors 'self'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class RequestGuard:
    """Refuses other sites' pages, names that they could point here, and outsized bodies."""

    def __init__(
        self, app: ASGIApp, names: Collection[str], body_limits: Mapping[str, int]
    ) -> None:
        self._app, self._limits = app, body_limits
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":  # there are none, for any origin
            return await send({"type": "websocket.close", "code": 1008})
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit, received = self._limits.get(scope["path"], MAX_BODY_BYTES), 0
        too_large = f"the request is over the limit of {limit:,} bytes"

        async def receive_limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFE_HEADERS)
            await send(message)

        headers, app = Headers(scope=scope), self._app
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        own_origin = f"{scope['scheme']}://{host}"
        if name not in self._names and name != scope["server"][0]:
            app = JSONResponse({"error": "this kiosk does not have that name"}, 400)
        elif headers.get("origin", own_origin).lower() != own_origin:
            app = JSONResponse({"error": "requests from other sites are refused"}, 403)
        elif int(headers.get("content-length", 0)) > limit:
            app = JSONResponse({"error": too_large}, 413)
        return await app(scope, receive_limited, send_safely)
