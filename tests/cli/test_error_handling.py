import os
import subprocess
import sys
from pathlib import Path

import pytest

from sensegraft import Reader

TIMEOUT_SECONDS = 120


@pytest.fixture(params=[10, 20_000], ids=["final flush", "write"])
def run_with_stdout(request):
    """Runs a command that prints less or more than the size of the stdout buffer."""
    code = (
        "from sensegraft.cli import app, main\n"
        f"app.command('print')(lambda: print('x' * {request.param}))\n"
        "main(['print'])"
    )
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    return lambda stdout: subprocess.run(
        [sys.executable, "-c", code],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        timeout=TIMEOUT_SECONDS,
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="requires /dev/full")
def test_full_disk_on_stdout_is_one_line(run_with_stdout):
    with Path("/dev/full").open("w") as stdout:
        result = run_with_stdout(stdout)
    [message] = result.stderr.splitlines()
    assert "the disk is full" in message
    assert result.returncode == 1


def test_closed_pipe_is_silent(run_with_stdout):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "w") as stdout:
        result = run_with_stdout(stdout)
    assert (result.returncode, result.stderr) == (1, "")


def ask_with_error(run_cli, monkeypatch, error):
    def raise_error(*args, **kwargs):
        raise error

    monkeypatch.setattr(Reader, "from_pretrained", raise_error)
    return run_cli("ask", "reader", "--question", "Why?", "--option", "a", "b", status=1)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_out_of_memory_has_its_own_message(run_cli, monkeypatch, error):
    assert ask_with_error(run_cli, monkeypatch, error).startswith("Error: Out of memory.")


def test_unexpected_exception_propagates(run_cli, monkeypatch):
    with pytest.raises(RuntimeError, match="shape mismatch"):
        ask_with_error(run_cli, monkeypatch, RuntimeError("shape mismatch"))
