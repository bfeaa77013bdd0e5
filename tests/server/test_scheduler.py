"""The order of forward passes. Each test holds the model thread in a pass until the queues have a known state."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest

from sensegraft import Answer, Question
from sensegraft.server import scheduler as scheduler_module
from sensegraft.server.scheduler import OverloadedError, Scheduler

TIMEOUT_SECONDS = 60
WINDOW_CHARACTERS = 10_000


class SteppedBackend:
    """Records each forward pass when it starts, and blocks in it until the test releases `permits`."""

    def __init__(self):
        self.passes, self.threads, self.permits = [], set(), threading.Semaphore(0)

    def compute_scores(self, batch):
        self.passes.append(batch)
        self.threads.add(threading.get_ident())
        assert self.permits.acquire(timeout=TIMEOUT_SECONDS)
        if "invalid" in batch:
            raise ValueError("invalid batch")

    compute_attention = compute_scores


class FakeReader:
    """Runs one forward pass per window of the longest passage. A batch is the list of distinct question ids."""

    def __init__(self, processor, backend, training=None):
        self.processor, self.backend, self.training = processor, backend, training

    def predict(self, questions):
        for _ in range(1 + max(len(question.passage) for question in questions) // WINDOW_CHARACTERS):
            self.backend.compute_scores(list(dict.fromkeys(question.id for question in questions)))
        return [Answer(question, [1.0, 0.0]) for question in questions]


class CountingExecutor(ThreadPoolExecutor):
    submitted_count = 0

    def submit(self, *arguments):
        future = super().submit(*arguments)
        self.submitted_count += 1
        return future


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(scheduler_module, "Reader", FakeReader)
    backend, executor = SteppedBackend(), CountingExecutor(1)
    yield SimpleNamespace(scheduler=Scheduler(FakeReader(None, backend), executor), backend=backend, executor=executor)
    backend.permits.release(10_000)


def run_scenario(scenario):
    asyncio.run(asyncio.wait_for(scenario(), TIMEOUT_SECONDS))


async def wait_until(condition):
    """run_scenario provides the timeout."""
    while not condition():
        await asyncio.sleep(0.001)


async def start_task(coroutine):
    task = asyncio.create_task(coroutine)
    await asyncio.sleep(0)
    return task


async def cancel_task(task):
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


def make_question(question_id, passage_length=0):
    return Question(id=question_id, passage="x" * passage_length, question="Why?", options=["a", "b"])


def run_attention_passes(reader):
    for _ in range(10):
        reader.backend.compute_attention(["large"])


LARGE_REQUESTS = {
    "many questions": lambda scheduler: scheduler.predict([make_question("large")] * 1000),
    "long passage": lambda scheduler: scheduler.predict([make_question("large", 1_000_000)]),
    "job": lambda scheduler: scheduler.run_job(run_attention_passes, 30_000),
}


@pytest.mark.parametrize("request_large", LARGE_REQUESTS.values(), ids=LARGE_REQUESTS)
def test_small_request_waits_for_one_pass_of_any_number_of_large_requests(server, request_large):
    async def scenario():
        large_tasks = [await start_task(request_large(server.scheduler)) for _ in range(3)]
        await wait_until(lambda: server.backend.passes and server.executor.submitted_count == 1)
        small_task = await start_task(server.scheduler.predict([make_question("small")]))
        await wait_until(lambda: server.executor.submitted_count == 2)
        server.backend.permits.release(2)
        assert [prediction["id"] for prediction in await small_task] == ["small"]
        assert server.backend.passes[:2] == [["large"], ["small"]]
        assert not any(task.done() for task in large_tasks)
        server.backend.permits.release(1000)
        await asyncio.gather(*large_tasks)

    run_scenario(scenario)
    assert server.backend.threads == {server.executor.submit(threading.get_ident).result(TIMEOUT_SECONDS)}


def test_small_request_does_not_wait_for_preprocessing_of_a_large_one(server):
    preprocessing_started, preprocessing_finished = threading.Event(), threading.Event()

    def preprocess(reader):
        preprocessing_started.set()
        return preprocessing_finished.wait(TIMEOUT_SECONDS)

    async def scenario():
        large_task = await start_task(server.scheduler.run_job(preprocess, 30_000))
        await wait_until(preprocessing_started.is_set)
        server.backend.permits.release()
        await server.scheduler.predict([make_question("small")])
        preprocessing_finished.set()
        assert await large_task

    run_scenario(scenario)


def test_large_request_does_not_wait_for_an_earlier_one_to_finish(server):
    async def scenario():
        first_task = await start_task(server.scheduler.predict([make_question("first", 1_000_000)]))
        await wait_until(lambda: server.backend.passes)
        second_task = await start_task(server.scheduler.predict([make_question("second", 9_000)]))
        await wait_until(server.scheduler._large_pass_executor._work_queue.qsize)
        server.backend.permits.release(2)
        await second_task
        assert not first_task.done()

    run_scenario(scenario)


@pytest.mark.parametrize("request_large", LARGE_REQUESTS.values(), ids=LARGE_REQUESTS)
def test_cancelled_large_request_runs_no_further_pass(server, request_large):
    async def scenario():
        task = await start_task(request_large(server.scheduler))
        await wait_until(lambda: server.backend.passes)
        await cancel_task(task)
        server.backend.permits.release(1000)
        await asyncio.to_thread(server.scheduler._large_job_executor.shutdown)

    run_scenario(scenario)
    assert server.backend.passes == [["large"]]


async def start_queued_requests(server, question_ids):
    """Start one small request per id, while the model is busy with the request "first"."""
    first_task = await start_task(server.scheduler.predict([make_question("first")]))
    await wait_until(lambda: server.backend.passes)
    return [first_task, *[await start_task(server.scheduler.predict([make_question(id)])) for id in question_ids]]


def test_queued_requests_share_a_batch_without_the_cancelled_one(server):
    async def scenario():
        _, task_a, task_b, task_c = await start_queued_requests(server, "abc")
        await cancel_task(task_b)
        server.backend.permits.release(10)
        assert [prediction["id"] for prediction in await task_a + await task_c] == ["a", "c"]

    run_scenario(scenario)
    assert server.backend.passes == [["first"], ["a", "c"]]


def test_running_batch_completes_when_one_of_its_requests_is_cancelled(server):
    async def scenario():
        _, task_a, task_b = await start_queued_requests(server, "ab")
        server.backend.permits.release()
        await wait_until(lambda: len(server.backend.passes) == 2)
        await cancel_task(task_a)
        server.backend.permits.release()
        assert (await task_b)[0]["id"] == "b"

    run_scenario(scenario)
    assert server.backend.passes == [["first"], ["a", "b"]]


def test_failure_in_a_shared_batch_reaches_only_the_request_that_caused_it(server):
    async def scenario():
        _, task_a, invalid_task, task_b = await start_queued_requests(server, ["a", "invalid", "b"])
        server.backend.permits.release(10)
        with pytest.raises(ValueError, match="invalid batch"):
            await invalid_task
        assert [prediction["id"] for prediction in await task_a + await task_b] == ["a", "b"]

    run_scenario(scenario)
    assert ["a", "invalid", "b"] in server.backend.passes


def test_cancellation_releases_capacity(server):
    async def scenario():
        task = await start_task(server.scheduler.run_job(run_attention_passes, 4_000_000))
        with pytest.raises(OverloadedError):
            await server.scheduler.predict([make_question("rejected")])
        await cancel_task(task)
        server.backend.permits.release(100)
        assert await server.scheduler.predict([make_question("accepted")])

    run_scenario(scenario)
