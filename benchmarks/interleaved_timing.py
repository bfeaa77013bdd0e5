"""Timing workloads in round-robin time slices, so that a drift in the machine's speed affects them all equally."""

import contextlib
import multiprocessing
import resource
import signal
import sys
import time
from typing import NamedTuple

import psutil
from resource_usage import convert_max_rss_to_gb

TARGET_SLICE_COUNT, MIN_SLICE_SECONDS = 12, 0.15
# A process spends its first seconds on page faults and kernel compilation, which a long run amortizes.
WARM_UP_SECONDS, WARM_UP_SIZES = 3, (4, 8, 16, 32, 64)
MIN_AVAILABLE_BYTES = 5e9  # with less memory available, no further process joins a group


class Measurement(NamedTuple):
    seconds_per_question: list[float]  # for each job
    peak_gb: float


def _run_worker(connection, create_function, warm_up_questions, jobs):
    with contextlib.redirect_stdout(sys.stderr):
        function = create_function()
        function(warm_up_questions[:1])  # GPU initialization must not count towards WARM_UP_SECONDS
        deadline, seconds_per_question = time.perf_counter() + WARM_UP_SECONDS, 0.0
        for size in WARM_UP_SIZES:
            if (start := time.perf_counter()) < deadline:
                function(warm_up_questions[:size])
                seconds_per_question = (time.perf_counter() - start) / len(warm_up_questions[:size])
        connection.send(seconds_per_question)
        for batches in jobs:
            connection.recv()
            for batch in batches:
                function(batch)
            connection.send(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        connection.recv()


class BenchmarkProcess:
    """One workload in a warmed-up process, which is suspended outside its time slices and has its own peak memory."""

    def __init__(self, create_function, warm_up_questions, jobs):
        context = multiprocessing.get_context("spawn")
        self._connection, child_connection = context.Pipe()
        process = context.Process(target=_run_worker, args=(child_connection, create_function, warm_up_questions, jobs))
        process.start()
        child_connection.close()
        self._process = psutil.Process(process.pid)
        self._warm_up_seconds_per_question = self._connection.recv()
        self._suspend()
        self.seconds_per_question, self.peak_gb = [], 0.0

    def start_job(self):
        self._connection.send(None)
        self.seconds_per_question.append(0.0)

    def run_time_slice(self, question_count):
        """Return whether the job is finished. A slower workload gets longer slices, so that all finish together."""
        timeout = max(self._warm_up_seconds_per_question * question_count / TARGET_SLICE_COUNT, MIN_SLICE_SECONDS)
        start = time.perf_counter()
        self._send_signal(signal.SIGCONT)
        is_finished = self._connection.poll(timeout)
        self.seconds_per_question[-1] += (time.perf_counter() - start) / question_count
        if is_finished:
            self.peak_gb = convert_max_rss_to_gb(self._connection.recv())
        self._suspend()
        return is_finished

    def terminate(self):
        self._suspend()
        self._send_signal(signal.SIGKILL)
        self._process.wait()

    def _suspend(self):
        """Also suspend the data loader's workers, which would otherwise prefetch outside the timed slices."""
        self._process.suspend()
        self._children = self._process.children()
        self._send_signal(signal.SIGSTOP)

    def _send_signal(self, signal_number):
        for process in (*self._children, self._process):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal_number)


def time_workloads(title, factories, warm_up_questions, jobs):
    """Return a `Measurement` for each name in `factories`.

    One process runs at a time. If they do not all fit in memory, they are timed in consecutive groups.

    Args:
        title: The prefix of progress messages.
        factories: By name, a picklable callable that returns the function to time, which takes a list of questions.
        warm_up_questions: The input before timing starts.
        jobs: Each is a list of batches of questions, and is timed separately.
    """
    measurements, pending = {}, dict(factories)
    while pending:
        process_group = {}
        try:
            while pending and (not process_group or psutil.virtual_memory().available > MIN_AVAILABLE_BYTES):
                name = next(iter(pending))
                print(f"{title}: warming up {name}", file=sys.stderr)
                process_group[name] = BenchmarkProcess(pending.pop(name), warm_up_questions, jobs)
            print(f"{title}: timing {len(process_group)} processes in interleaved time slices", file=sys.stderr)
            for batches in jobs:
                running, question_count = list(process_group.values()), sum(map(len, batches))
                for process in running:
                    process.start_job()
                while running:
                    running = [process for process in running if not process.run_time_slice(question_count)]
        finally:
            for process in process_group.values():
                process.terminate()
        for name, process in process_group.items():
            measurements[name] = Measurement(process.seconds_per_question, process.peak_gb)
    return measurements
