"""The listening socket and the uvicorn server."""

import ipaddress
import logging
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from sensegraft.errors import InputError, require_extra
from sensegraft.inference.reader import Reader

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI

logger = logging.getLogger(__name__)


def run_server(load_reader: Callable[[], Reader], host: str, port: int) -> None:
    """Serve until SIGINT or SIGTERM. The port is bound before `load_reader` is called, so a conflict fails fast."""
    require_extra("serve", "fastapi", "uvicorn")
    from fastapi.middleware.trustedhost import TrustedHostMiddleware

    from sensegraft.server.app import create_app

    with open_listener(host, port) as listener:
        # torch creates an intra-op thread pool for each thread that calls it, and a second pool slows the first.
        model_executor = ThreadPoolExecutor(1, "sensegraft-model")
        app = create_app(model_executor.submit(load_reader).result(), model_executor)
        address, port = listener.getsockname()[:2]
        url_host = f"[{host}]" if listener.family == socket.AF_INET6 else host
        if ipaddress.ip_address(address).is_loopback:
            # Prevents DNS rebinding, by which a web page could read the facts from a loopback server.
            app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", "[::1]", url_host])
        logger.info("Serving on http://%s:%d (Ctrl-C stops it)", url_host, port)
        create_server(app).run([listener])


def open_listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
    # Accepted sockets inherit TCP_NODELAY. Without it, Nagle's algorithm delays each response body by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(app: "FastAPI") -> "uvicorn.Server":
    import uvicorn

    from sensegraft.server.timeouts import TimeoutProtocol

    return uvicorn.Server(uvicorn.Config(app, http=TimeoutProtocol, ws="none", log_level="warning"))
