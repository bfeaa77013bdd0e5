"""Timeouts for receiving a request, which uvicorn does not provide, and for shutdown."""

import asyncio
import json
from http import HTTPStatus

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

RECEIVE_TIMEOUT_SECONDS = 10.0
MIN_BYTES_PER_SECOND = 10_000
SHUTDOWN_TIMEOUT_SECONDS = 5.0

_SHUTDOWN_MESSAGE = "The server is shutting down."


class TimeoutProtocol(H11Protocol):
    """Responds with 408 to a slow request, and with 503 to a request that would delay shutdown.

    The deadline for a request is RECEIVE_TIMEOUT_SECONDS after its start. Every MIN_BYTES_PER_SECOND bytes received
    extend it by one second, to at most RECEIVE_TIMEOUT_SECONDS from the current time.
    """

    _receive_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._update_receive_timer(0)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._update_receive_timer(len(data))

    def on_response_complete(self) -> None:
        super().on_response_complete()
        # This may have started a pipelined request. In the IDLE state, uvicorn's keep-alive timer applies.
        if self.conn.their_state is h11.SEND_BODY:
            self._update_receive_timer(0)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._receive_timer is not None:
            self._receive_timer.cancel()

    def shutdown(self) -> None:
        if self.conn.their_state is h11.SEND_BODY:
            self._close_with_error(HTTPStatus.SERVICE_UNAVAILABLE, _SHUTDOWN_MESSAGE)
            return
        super().shutdown()
        self.loop.call_later(
            SHUTDOWN_TIMEOUT_SECONDS, self._close_with_error, HTTPStatus.SERVICE_UNAVAILABLE, _SHUTDOWN_MESSAGE
        )

    def _update_receive_timer(self, byte_count: int) -> None:
        deadline = self.loop.time() + RECEIVE_TIMEOUT_SECONDS
        if self._receive_timer is not None:
            deadline = min(deadline, self._receive_timer.when() + byte_count / MIN_BYTES_PER_SECOND)
            self._receive_timer.cancel()
            self._receive_timer = None
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
            detail = "Timed out while receiving the request. Send it again."
            self._receive_timer = self.loop.call_at(
                deadline, self._close_with_error, HTTPStatus.REQUEST_TIMEOUT, detail
            )

    def _close_with_error(self, status: HTTPStatus, detail: str) -> None:
        """Close the connection, which cancels its request. Send an error response unless a response has started."""
        if not self.transport.is_closing() and self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            body = json.dumps({"detail": detail})
            self.transport.write(
                f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: application/json\r\n"
                f"content-length: {len(body)}\r\nconnection: close\r\n\r\n{body}".encode()
            )
        if self.transport.get_write_buffer_size():
            self.transport.abort()  # close() would wait for a client that is not reading.
        else:
            self.transport.close()
