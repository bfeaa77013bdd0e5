import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

START_TIMEOUT_SECONDS = 180


@pytest.fixture(scope="session")
def start_server():
    """A context manager that runs `sensegraft serve` on a free loopback port, and yields its URL and process."""

    def read_url(stream):
        lines = []
        for line in stream:
            if match := re.search(r"Serving on (\S+)", line):
                return match[1]
            lines.append(line)
        raise AssertionError(f"The server exited:\n{''.join(lines)}")

    @contextmanager
    def start(reader, *options):
        command = [sys.executable, "-m", "sensegraft", "serve", str(reader), "--port", "0", "--precision", "fp32"]
        with (
            subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process,
            ThreadPoolExecutor(1) as executor,
        ):
            try:
                yield executor.submit(read_url, process.stderr).result(START_TIMEOUT_SECONDS), process
            finally:
                process.kill()

    return start
