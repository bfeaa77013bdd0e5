"""Size limit and JSON parsing for request bodies, ahead of FastAPI's validation."""

import codecs
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class BodySizeMiddleware:
    """Responds with 413 when a body exceeds `max_bytes`.

    Starlette's RequestBodyLimitMiddleware responds with fixed plain text, and this API's errors have a JSON `detail`.
    """

    def __init__(self, app: ASGIApp, max_bytes: int) -> None:
        self._app = app
        self._max_bytes = max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received_bytes = 0

        async def receive_with_limit() -> Message:
            nonlocal received_bytes
            self._check_size(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            received_bytes += len(message.get("body", b""))
            self._check_size(received_bytes)
            return message

        await self._app(scope, receive_with_limit if scope["type"] == "http" else receive, send)

    def _check_size(self, byte_count: int) -> None:
        if byte_count > self._max_bytes:
            raise HTTPException(413, f"The limit is {self._max_bytes:,} bytes per request. Split the request.")


class JsonRoute(APIRoute):
    """Parses the body as UTF-8 JSON, with an optional BOM, regardless of the Content-Type header."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle_request = super().get_route_handler()

        async def handle_json_request(request: Request) -> Response:
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle_request(_JsonRequest(request.scope, request.receive))

        return handle_json_request


class _JsonRequest(Request):
    async def json(self) -> Any:
        # Unlike json.loads, from_json rejects lone surrogates and excessive nesting with a ValueError.
        try:
            return from_json((await self.body()).removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            raise HTTPException(422, f"Invalid JSON: {error}") from None
