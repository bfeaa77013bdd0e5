"""The HTTP endpoints."""

import asyncio
import secrets
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Body, FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

from sensegraft.errors import InputError
from sensegraft.inference.reader import Reader
from sensegraft.outputs.html import render_answer, render_template
from sensegraft.retrieval.query_subgraph import build_query_subgraph
from sensegraft.server import schemas
from sensegraft.server.request_body import BodySizeMiddleware, JsonRoute
from sensegraft.server.scheduler import JobMemoryError, OverloadedError, Scheduler
from sensegraft.server.schemas import AnswerIn, AnswerOut, ExplainIn

EXPLAIN_COST_MULTIPLIER = 30  # The approximate cost of /explain relative to /answer.
MIN_EXPLAIN_CHARACTERS = 1000  # A shorter /explain request counts as this many.

_OVERLOADED_MESSAGE = "The server is overloaded. Try again shortly."
_ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    413: {"description": "The request is too large. `detail` gives the limit."},
    422: {"description": "The request is not valid. `detail` names the cause."},
    500: {"description": "The request failed. If memory ran out, `detail` says so."},
    503: {"description": _OVERLOADED_MESSAGE},
}

T = TypeVar("T")


def create_app(reader: Reader, model_executor: ThreadPoolExecutor | None = None) -> FastAPI:
    """Create the ASGI application that serves a reader.

    Args:
        reader: The reader that answers requests.
        model_executor: An executor with one worker, which runs every forward pass. Pass the executor that loaded
            `reader`, so that torch creates only one intra-op thread pool. By default, a new executor.

    Returns:
        The application. Host header validation and timeouts are the responsibility of the ASGI server.
    """
    # FastAPI's default documentation pages load scripts from a CDN.
    app = FastAPI(title="sensegraft", docs_url=None, redoc_url=None)
    app.router.route_class = JsonRoute
    app.add_middleware(BodySizeMiddleware, max_bytes=schemas.MAX_BODY_BYTES)
    _add_exception_handlers(app)
    scheduler = Scheduler(reader, model_executor or ThreadPoolExecutor(1, "sensegraft-model"))

    # `name` determines the operation id and summary in the OpenAPI document.
    @app.post("/answer", name="answer", response_model=AnswerOut | list[AnswerOut], responses=_ERROR_RESPONSES)
    async def answer_questions(body: Annotated[AnswerIn, Body()], request: Request) -> JSONResponse:
        """Answer one question, or a list of them in order, with the evidence for each option."""
        questions = schemas.convert_to_questions(body if isinstance(body, list) else [body])
        await run_in_threadpool(reader.processor.check_questions, questions)
        predictions = await _run_until_disconnect(scheduler.predict(questions), request)
        return JSONResponse(predictions if isinstance(body, list) else predictions[0])

    @app.post("/explain", name="explain", response_class=HTMLResponse, responses=_ERROR_RESPONSES)
    async def explain_answer(body: ExplainIn, request: Request) -> str:
        """Answer one question as an HTML fragment, with each fact's effect. The page at / uses this."""
        character_count = body.to_question().character_count
        if character_count > schemas.MAX_EXPLAIN_CHARACTERS:
            raise HTTPException(
                413, f"The limit of /explain is {schemas.MAX_EXPLAIN_CHARACTERS:,} characters. Use /answer."
            )
        cost = EXPLAIN_COST_MULTIPLIER * max(character_count, MIN_EXPLAIN_CHARACTERS)
        return await _run_until_disconnect(scheduler.run_job(partial(_render_explanation, body), cost), request)

    @app.get("/health", name="health")
    async def get_health() -> dict[str, str]:
        """Return the status "ok". The server responds only after the reader is loaded."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    def get_playground() -> HTMLResponse:
        fact_count = "no graph" if reader.knowledge is None else f"{len(reader.knowledge):,} facts"
        description = f"{Path(reader.config.encoder).name} · {reader.config.fusion} fusion · {fact_count}"
        return _render_page("playground.html", description=description, accepts_facts=reader.config.accepts_knowledge)

    @app.get("/docs", include_in_schema=False)
    def get_documentation() -> HTMLResponse:
        return _render_page("api.html", spec=app.openapi())

    return app


def _add_exception_handlers(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def handle_validation_error(_: Request, error: RequestValidationError) -> JSONResponse:
        status, detail = schemas.describe_validation_errors(error.errors())
        return JSONResponse({"detail": detail}, status)

    @app.exception_handler(InputError)
    async def handle_input_error(_: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(OverloadedError)
    async def handle_overload(_: Request, error: OverloadedError) -> JSONResponse:
        return JSONResponse({"detail": _OVERLOADED_MESSAGE}, 503, {"Retry-After": "1"})

    @app.exception_handler(MemoryError)
    @app.exception_handler(JobMemoryError)
    async def handle_memory_error(_: Request, error: Exception) -> JSONResponse:
        detail = "The server ran out of memory on this request. Send fewer questions or a shorter passage."
        return JSONResponse({"detail": detail}, 500)


async def _run_until_disconnect(coroutine: Coroutine[Any, Any, T], request: Request) -> T:
    """Return the result of `coroutine`, or cancel it if the client disconnects. The body must have been read."""
    result_task = asyncio.create_task(coroutine)
    disconnect_task = asyncio.create_task(_wait_for_disconnect(request))
    try:
        await asyncio.wait([result_task, disconnect_task], return_when=asyncio.FIRST_COMPLETED)
        if not result_task.done():
            raise HTTPException(499, "The client disconnected.")  # The status is visible only to middleware.
        return result_task.result()
    finally:
        result_task.cancel()
        disconnect_task.cancel()


async def _wait_for_disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _render_explanation(body: ExplainIn, reader: Reader) -> str:
    question = body.to_question()
    if not body.knowledge:
        reader = reader.without_knowledge()
    elif body.facts:
        texts = [question.passage, question.question, *question.options]
        reader = reader.with_knowledge(build_query_subgraph(reader.knowledge, texts, body.facts))
    answer = reader.answer(question, effects=body.knowledge)
    return render_answer(answer, reader.attention(answer))


def _render_page(template: str, **context: Any) -> HTMLResponse:
    nonce = secrets.token_urlsafe()
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:"
    )
    return HTMLResponse(render_template(template, nonce=nonce, **context), headers={"Content-Security-Policy": policy})
