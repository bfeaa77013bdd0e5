"""Downloads from a loopback server."""

import gzip
import hashlib
import json
import random
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sensegraft import InputError, Knowledge, load_questions
from sensegraft.data.benchmarks import BENCHMARKS
from sensegraft.io import downloads
from sensegraft.io.downloads import Download
from sensegraft.knowledge import conceptnet


@pytest.fixture
def publish_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGRAFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def write_file(name, content):
        (tmp_path / name).write_bytes(content)
        return Download(f"http://127.0.0.1:{server.server_port}/{name}", hashlib.sha256(content).hexdigest())

    yield write_file
    server.shutdown()
    server.server_close()


def test_a_benchmark_is_downloaded_once(publish_file, tmp_path, monkeypatch):
    dream = [[["W: Hello."], [{"question": "Who?", "choice": ["He", "She"], "answer": "She"}], "1-1"]]
    monkeypatch.setitem(BENCHMARKS, "dream:dev", (publish_file("dev.json", json.dumps(dream).encode()), None))
    first = load_questions("dream:dev")
    (tmp_path / "dev.json").unlink()
    assert load_questions("DREAM:validation") == first
    assert (first[0].id, first[0].answer) == ("1-1-1", 1)


def test_conceptnet_download_includes_numberbatch(publish_file, monkeypatch):
    dump = b'/a/[x]\t/r/IsA\t/c/en/cat\t/c/en/pet\t{"weight": 1.0}\n'
    monkeypatch.setitem(conceptnet.DOWNLOADS, "conceptnet", publish_file("edges.csv.gz", gzip.compress(dump)))
    monkeypatch.setitem(
        conceptnet.DOWNLOADS, "numberbatch", publish_file("vectors.txt.gz", gzip.compress(b"1 2\ncat 0 1\n"))
    )
    knowledge = Knowledge.load("conceptnet")
    assert knowledge.vectors[knowledge.lexicon.find_concept("cat")].tolist() == [0, 1]


@pytest.mark.parametrize(("served", "message"), [(b"<html>", "checksum"), (None, "Could not download.*HTTP 404")])
def test_a_failed_download_leaves_no_file_and_names_the_offline_command(
    publish_file, tmp_path, monkeypatch, served, message
):
    monkeypatch.setitem(conceptnet.DOWNLOADS, "conceptnet", publish_file("edges.csv.gz", b"real"))
    (tmp_path / "edges.csv.gz").unlink()
    if served:
        publish_file("edges.csv.gz", served)
    with pytest.raises(InputError, match=f"{message}.*sensegraft knowledge build"):
        Knowledge.load("conceptnet")
    assert not list((tmp_path / "cache" / "downloads").iterdir())


CONTENT = random.Random(0).randbytes(2**20)
TRUNCATED_BYTE_COUNT = 2**17


class ScriptedHandler(BaseHTTPRequestHandler):
    """Applies the next entry of `server.faults` to each request, and then serves CONTENT with Range support."""

    def do_GET(self):
        offset = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.offsets.append(offset)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "stall":
            self.rfile.read(1)  # returns when the client times out and disconnects
        elif isinstance(fault, int) or offset >= len(CONTENT):
            self.send_error(fault or 416)
        elif fault != "disconnect":
            offset = offset if self.server.supports_range else 0
            self.send_response(206 if offset else 200)
            self.send_header("Content-Length", str(len(CONTENT) - offset))
            self.end_headers()
            self.wfile.write(CONTENT[offset:][: TRUNCATED_BYTE_COUNT if fault == "truncate" else None])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGRAFT_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "RETRY_DELAYS_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.faults, server.offsets, server.supports_range = [], [], True
        server.download = Download(f"http://127.0.0.1:{server.server_port}/a.bin", hashlib.sha256(CONTENT).hexdigest())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_transient_failures_are_retried(server):
    server.faults = [503, "disconnect"]
    path = server.download.fetch(remedy="")
    assert path.read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]


def test_a_stalled_request_times_out(server, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.05)
    server.faults = ["stall"] * 3
    with pytest.raises(InputError, match="timed out"):
        server.download.fetch(remedy="")


def test_a_truncated_response_is_resumed_while_it_makes_progress(server):
    server.faults = ["truncate"] * 5
    assert server.download.fetch(remedy="").read_bytes() == CONTENT
    assert server.offsets == [index * TRUNCATED_BYTE_COUNT for index in range(6)]


def test_a_server_without_range_support_restarts_the_file(server):
    server.faults, server.supports_range = ["truncate"], False
    assert server.download.fetch(remedy="").read_bytes() == CONTENT
    assert len(server.offsets) == 2


@pytest.mark.parametrize(("status_code", "expected_request_count"), [(403, 1), (404, 1), (429, 3), (503, 3)])
def test_the_error_names_the_http_status(server, status_code, expected_request_count):
    server.faults = [status_code] * 9
    with pytest.raises(InputError, match=rf"a\.bin \(HTTP {status_code} \w.*\)\. Use a local file\."):
        server.download.fetch(remedy="Use a local file.")
    assert len(server.offsets) == expected_request_count


@pytest.mark.parametrize(
    ("partial_content", "expected_offsets"),
    [(None, [TRUNCATED_BYTE_COUNT]), (b"corrupt", [7, 0]), (CONTENT, [len(CONTENT)])],
    ids=["prefix", "corrupt", "complete"],
)
def test_the_next_call_resumes_a_failed_download(server, tmp_path, partial_content, expected_offsets):
    server.faults = ["truncate", 403]
    with pytest.raises(InputError, match="HTTP 403"):
        server.download.fetch(remedy="")
    (partial_path,) = (tmp_path / "downloads").iterdir()
    if partial_content is not None:
        partial_path.write_bytes(partial_content)
    server.offsets.clear()
    assert server.download.fetch(remedy="").read_bytes() == CONTENT
    assert server.offsets == expected_offsets
