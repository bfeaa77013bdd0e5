"""Disconnects, timeouts, overload and shutdown, over loopback sockets."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from types import SimpleNamespace
from unittest.mock import Mock

import httpx
import pytest
import uvicorn
from uvicorn.server import ServerState

from sensegraft import Reader
from sensegraft.server import scheduler, timeouts
from sensegraft.server.app import create_app
from sensegraft.server.listener import create_server, open_listener

TIMEOUT_SECONDS = 60
QUESTION = {"passage": "A cheque.", "question": "Where?", "options": ["bank", "sea"]}
LONG_QUESTION = QUESTION | {"passage": "A cow had a cheque. " * 450}


def encode_request(path, body):
    content = json.dumps(body)
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n{content}".encode()


def read_response(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())


def connect(address, data):
    connection = socket.create_connection(address, TIMEOUT_SECONDS)
    connection.sendall(data)
    return connection


@pytest.fixture
def server(saved_reader):
    """An in-process server whose forward passes block until `resume` is set."""
    reader = Reader.from_pretrained(saved_reader, precision="fp32")
    state = SimpleNamespace(
        pass_count=0, pass_started=threading.Event(), resume=threading.Event(), request_ended=threading.Event()
    )
    score = reader.backend.compute_scores

    def score_after_resume(batch):
        state.pass_count += 1
        state.pass_started.set()
        assert state.resume.wait(TIMEOUT_SECONDS)
        return score(batch)

    reader.backend.compute_scores = score_after_resume
    state.model_executor = ThreadPoolExecutor(1)
    app = create_app(reader, state.model_executor)

    async def observe_app(scope, receive, send):
        await app(scope, receive, send)
        state.request_ended.set()

    with open_listener("127.0.0.1", 0) as listener:
        state.address, state.uvicorn = listener.getsockname(), create_server(observe_app)
        state.thread = threading.Thread(target=state.uvicorn.run, args=([listener],), daemon=True)
        state.thread.start()
        yield state
        state.resume.set()
        state.uvicorn.should_exit = True
        state.thread.join(TIMEOUT_SECONDS)


@pytest.mark.parametrize("path", ["/answer", "/explain"])
def test_disconnect_cancels_running_work(server, monkeypatch, path):
    job_ended, complete_future = threading.Event(), scheduler._complete_future
    monkeypatch.setattr(scheduler, "_complete_future", lambda *args: (complete_future(*args), job_ended.set()))
    with connect(server.address, encode_request(path, LONG_QUESTION)):
        assert server.pass_started.wait(TIMEOUT_SECONDS)
    assert server.request_ended.wait(TIMEOUT_SECONDS)
    with connect(server.address, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n") as connection:
        assert read_response(connection)[0] == 200  # The event loop has also processed the cancellation.
    server.resume.set()
    assert job_ended.wait(TIMEOUT_SECONDS)
    assert server.pass_count == 1

    server.pass_count = 0
    with connect(server.address, encode_request("/answer", LONG_QUESTION)) as connection:
        assert read_response(connection)[0] == 200
    assert server.pass_count > 1


def test_overload_gets_503_until_the_pending_request_completes(server, monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_PENDING_CHARACTERS", 600)
    url = f"http://127.0.0.1:{server.address[1]}"
    with (
        connect(server.address, encode_request("/answer", QUESTION)) as connection,
        httpx.Client(base_url=url, trust_env=False, timeout=TIMEOUT_SECONDS) as client,
    ):
        assert server.pass_started.wait(TIMEOUT_SECONDS)
        response = client.post("/answer", json=QUESTION)
        assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
        server.resume.set()
        assert read_response(connection)[0] == 200
        assert client.post("/answer", json=QUESTION).status_code == 200


@pytest.mark.parametrize("byte_count", [0, 30, -5], ids=["nothing", "partial headers", "partial body"])
def test_incomplete_request_gets_408(server, monkeypatch, byte_count):
    monkeypatch.setattr(timeouts, "RECEIVE_TIMEOUT_SECONDS", 0.2)
    with connect(server.address, encode_request("/answer", QUESTION)[:byte_count]) as connection:
        status, body = read_response(connection)
        assert (status, connection.recv(1)) == (408, b"")
    assert "Timed out" in body["detail"]


def test_receive_timeout_does_not_apply_to_inference_but_does_to_the_next_request(server, monkeypatch):
    monkeypatch.setattr(timeouts, "RECEIVE_TIMEOUT_SECONDS", 1)
    with connect(server.address, encode_request("/answer", QUESTION)) as connection:
        assert server.pass_started.wait(TIMEOUT_SECONDS)
        with connect(server.address, b"") as later_connection:
            assert read_response(later_connection)[0] == 408
        server.resume.set()
        assert read_response(connection)[0] == 200
        connection.sendall(b"POST /ans")
        assert read_response(connection)[0] == 408


def test_receive_deadline_is_extended_in_proportion_to_the_bytes_received():
    def create_timer(deadline, *callback):
        return Mock(when=lambda: deadline)

    def get_deadline_after(current_time, data):
        loop.time.return_value = current_time
        protocol.data_received(data)
        return loop.call_at.call_args.args[0]

    loop = Mock(time=Mock(return_value=0), call_at=Mock(side_effect=create_timer))
    protocol = timeouts.TimeoutProtocol(uvicorn.Config(Mock(), ws="none", log_config=None), ServerState(), {}, loop)
    protocol.connection_made(Mock(get_extra_info=lambda name: None))

    assert get_deadline_after(0, b"POST /") == 10
    assert get_deadline_after(9, b"a") == pytest.approx(10.0001)
    assert get_deadline_after(9, b"a" * 10_000) == pytest.approx(11.0001)


def test_oversized_content_length_is_rejected_before_the_body_is_sent(server):
    with connect(server.address, encode_request("/answer", "x" * 2_000_000)[:200]) as connection:
        assert read_response(connection)[0] == 413


def test_shutdown_rejects_incomplete_requests_and_completes_running_ones(server, monkeypatch):
    monkeypatch.setattr(timeouts, "RECEIVE_TIMEOUT_SECONDS", 3600)
    monkeypatch.setattr(timeouts, "SHUTDOWN_TIMEOUT_SECONDS", 3600)
    request = encode_request("/answer", QUESTION)
    with connect(server.address, request[:-5]) as incomplete, connect(server.address, request) as running:
        assert server.pass_started.wait(TIMEOUT_SECONDS)
        server.uvicorn.should_exit = True
        assert read_response(incomplete) == (503, {"detail": "The server is shutting down."})
        server.resume.set()
        assert read_response(running)[0] == 200
        server.thread.join(TIMEOUT_SECONDS)
    assert not server.thread.is_alive()


def test_shutdown_cancels_a_request_that_exceeds_its_timeout(server, monkeypatch):
    monkeypatch.setattr(timeouts, "SHUTDOWN_TIMEOUT_SECONDS", 0)
    with connect(server.address, encode_request("/answer", QUESTION)) as connection:
        assert server.pass_started.wait(TIMEOUT_SECONDS)
        server.uvicorn.should_exit = True
        assert read_response(connection)[0] == 503
        server.thread.join(TIMEOUT_SECONDS)
    assert not server.thread.is_alive()


def test_serve_accepts_ipv6_loopback_and_terminates_during_an_incomplete_request(start_server, saved_reader):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("IPv6 loopback is unavailable")
    with (
        start_server(saved_reader, "--host", "::1") as (url, process),
        connect(("::1", httpx.URL(url).port), encode_request("/answer", QUESTION)[:-5]),
    ):
        assert httpx.post(f"{url}/answer", json=QUESTION, trust_env=False, timeout=TIMEOUT_SECONDS).status_code == 200
        process.terminate()
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == ""
