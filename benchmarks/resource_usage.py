"""The elapsed time and peak memory of a function call or a sensegraft command."""

import os
import subprocess
import sys
import time

SENSEGRAFT_COMMAND = [sys.executable, "-m", "sensegraft"]


def convert_max_rss_to_gb(max_rss):
    """`ru_maxrss` is in bytes on macOS, and in kilobytes on Linux."""
    return max_rss / (1e9 if sys.platform == "darwin" else 1e6)


def measure_seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def measure_command(*arguments):
    """Run sensegraft with `arguments`, and return its elapsed seconds and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([*SENSEGRAFT_COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sensegraft {arguments[0]} failed with exit code {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - start, convert_max_rss_to_gb(usage.ru_maxrss)
