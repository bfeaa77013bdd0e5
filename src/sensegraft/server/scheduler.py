"""Fair scheduling of concurrent requests on one model.

A job runs in a worker thread, where it does its own preprocessing, and submits one forward pass at a time to the
model thread. That thread's queue holds at most two passes: one of the current batch of small requests, and one of a
large job. So the two kinds alternate, large jobs run round-robin, and a cancelled job stops before its next pass.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from sensegraft.data.question import Question
from sensegraft.errors import is_out_of_memory
from sensegraft.inference.reader import Reader
from sensegraft.utils.batching import split_by_size

MAX_PENDING_CHARACTERS = 4_000_000
MIN_QUESTION_CHARACTERS = 500  # A shorter question counts as this many, which bounds the number of pending questions.
MAX_SMALL_REQUEST_COST = 16_000  # Costs are in the units of _estimate_cost.
MAX_BATCH_COST = 64_000
MAX_LARGE_JOB_COUNT = 32  # Further large jobs start in order of arrival.

Prediction = dict[str, Any]
T = TypeVar("T")


class OverloadedError(Exception):
    """Accepting the request would exceed MAX_PENDING_CHARACTERS."""


class JobMemoryError(Exception):
    """An allocation failed in the request's job."""


@dataclass(eq=False)
class _SmallRequest:
    questions: Sequence[Question]
    cost: int
    # It stays in the pending state while its job runs, so that Future.cancel succeeds until there is a result.
    future: Future[list[Prediction]] = field(default_factory=Future)


class _ScheduledBackend:
    """Delegates to a backend, and runs its forward passes through `run_forward_pass`."""

    def __init__(self, backend: Any, run_forward_pass: Callable[[Callable[[], Any]], Any]) -> None:
        self._backend = backend
        self._run_forward_pass = run_forward_pass

    def compute_scores(self, batch: Any) -> Any:
        return self._run_forward_pass(partial(self._backend.compute_scores, batch))

    def compute_attention(self, batch: Any) -> Any:
        return self._run_forward_pass(partial(self._backend.compute_attention, batch))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)


class Scheduler:
    """Runs requests on `reader`, with all forward passes on the single thread of `model_executor`.

    Cancelling a call of `predict` or `run_job` cancels its queued or running work. Both raise OverloadedError and
    JobMemoryError.
    """

    def __init__(self, reader: Reader, model_executor: Executor) -> None:
        self._reader = reader
        self._model_executor = model_executor
        self._batch_executor = ThreadPoolExecutor(1, "sensegraft-batch")
        self._large_job_executor = ThreadPoolExecutor(MAX_LARGE_JOB_COUNT, "sensegraft-large-job")
        # A FIFO queue that admits one pass of a large job at a time to model_executor.
        self._large_pass_executor = ThreadPoolExecutor(1, "sensegraft-large-pass")
        self._lock = threading.Lock()
        self._small_requests: list[_SmallRequest] = []
        self._pending_characters = 0

    async def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        """Return each question's prediction with its evidence. Concurrent small requests share a batch."""
        character_count = sum(max(question.character_count, MIN_QUESTION_CHARACTERS) for question in questions)
        request = _SmallRequest(questions, sum(map(_estimate_cost, questions)))
        if request.cost > MAX_SMALL_REQUEST_COST:
            return await self._run_large_job(partial(_predict_in_chunks, questions), character_count)
        with self._reserve_capacity(character_count):
            with self._lock:
                self._small_requests.append(request)
            self._batch_executor.submit(self._run_next_batch)
            return await asyncio.wrap_future(request.future)

    async def run_job(self, job: Callable[[Reader], T], character_count: int) -> T:
        """Call `job` with a scheduled reader, as a large job that counts as `character_count` pending characters."""
        return await self._run_large_job(lambda reader, _: job(reader), character_count)

    async def _run_large_job(self, job: Callable[[Reader, Callable[[], None]], T], character_count: int) -> T:
        future: Future[T] = Future()
        check_cancelled = partial(_check_cancelled, [future])
        reader = self._create_scheduled_reader(check_cancelled, is_large_job=True)
        with self._reserve_capacity(character_count):
            self._large_job_executor.submit(_complete_future, future, partial(job, reader, check_cancelled))
            return await asyncio.wrap_future(future)

    @contextmanager
    def _reserve_capacity(self, character_count: int) -> Iterator[None]:
        with self._lock:
            if self._pending_characters and self._pending_characters + character_count > MAX_PENDING_CHARACTERS:
                raise OverloadedError
            self._pending_characters += character_count
        try:
            yield
        finally:
            with self._lock:
                self._pending_characters -= character_count

    def _run_next_batch(self) -> None:
        with self._lock:
            requests = [request for request in self._small_requests if not request.future.cancelled()]
            batch = next(split_by_size(requests, lambda request: request.cost, MAX_BATCH_COST), [])
            self._small_requests = requests[len(batch) :]
        if len(batch) > 1:
            try:
                predictions = iter(self._predict_batch(batch))
            except Exception:
                pass  # Each request is retried separately, so that only the one that caused the error receives it.
            else:
                for request in batch:
                    request_predictions = list(islice(predictions, len(request.questions)))
                    _complete_future(request.future, request_predictions.copy)
                return
        for request in batch:
            _complete_future(request.future, partial(self._predict_batch, [request]))

    def _predict_batch(self, requests: Sequence[_SmallRequest]) -> list[Prediction]:
        check_cancelled = partial(_check_cancelled, [request.future for request in requests])
        reader = self._create_scheduled_reader(check_cancelled, is_large_job=False)
        questions = [question for request in requests for question in request.questions]
        return _predict_in_chunks(questions, reader, check_cancelled)

    def _create_scheduled_reader(self, check_cancelled: Callable[[], None], *, is_large_job: bool) -> Reader:
        def run_unless_cancelled(forward_pass: Callable[[], Any]) -> Any:
            check_cancelled()
            return forward_pass()

        def run_on_model_thread(forward_pass: Callable[[], Any]) -> Any:
            return self._model_executor.submit(run_unless_cancelled, forward_pass).result()

        def run_after_other_large_jobs(forward_pass: Callable[[], Any]) -> Any:
            return self._large_pass_executor.submit(run_on_model_thread, forward_pass).result()

        backend: Any = _ScheduledBackend(
            self._reader.backend, run_after_other_large_jobs if is_large_job else run_on_model_thread
        )
        return Reader(self._reader.processor, backend, self._reader.training)


def _estimate_cost(question: Question) -> int:
    """Return the characters that the model reads in the `pair` layout, which is an upper bound for the others."""
    context_length = len(question.passage) + len(question.question)
    return max(sum(context_length + len(option) for option in question.options), MIN_QUESTION_CHARACTERS)


def _predict_in_chunks(
    questions: Sequence[Question], reader: Reader, check_cancelled: Callable[[], None]
) -> list[Prediction]:
    """Predict in chunks of MAX_BATCH_COST, which bounds the preprocessing that is done after a cancellation."""
    predictions = []
    for chunk in split_by_size(questions, _estimate_cost, MAX_BATCH_COST):
        check_cancelled()
        for answer in reader.predict(chunk):
            check_cancelled()
            predictions.append(answer.to_dict(evidence=True))
    return predictions


def _check_cancelled(futures: Sequence[Future[Any]]) -> None:
    if all(future.cancelled() for future in futures):
        raise CancelledError


def _complete_future(future: Future[T], compute_result: Callable[[], T]) -> None:
    """Set the result or exception of `compute_result` on `future`, unless `future` is cancelled."""
    if future.cancelled():
        return
    try:
        complete = partial(future.set_result, compute_result())
    except BaseException as error:  # A panic in a Rust extension is not an Exception.
        # JobMemoryError has no reference to the traceback, so the job's arrays are freed immediately.
        complete = partial(future.set_exception, JobMemoryError() if is_out_of_memory(error) else error)
    if future.set_running_or_notify_cancel():
        complete()
