import codecs
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

from sensegraft import Reader, load_questions
from sensegraft.server.app import create_app

QUESTION = {"passage": "A cheque.", "question": "Where?", "options": ["bank", "sea"]}


@pytest.fixture(scope="module")
def reader(saved_reader):
    return Reader.from_pretrained(saved_reader, precision="fp32")


@pytest.fixture(scope="module")
def client(start_server, saved_reader):
    with start_server(saved_reader) as (url, _), httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


def test_concurrent_and_list_requests_match_predict(client, reader):
    bodies = [
        QUESTION | {"id": index, "passage": "A cow. " * index, "options": ["farm", *"wxyz"[: 1 + index % 4]]}
        for index in range(48)
    ]
    expected_answers = reader.predict(load_questions(bodies))
    with ThreadPoolExecutor(16) as executor:
        concurrent_predictions = list(executor.map(lambda body: client.post("/answer", json=body).json(), bodies))
    for predictions in (concurrent_predictions, client.post("/answer", json=bodies).json()):
        for prediction, answer in zip(predictions, expected_answers, strict=True):
            expected = json.loads(json.dumps(answer.to_dict(evidence=True)))
            assert prediction == expected | {"probabilities": pytest.approx(answer.probabilities, abs=1e-4)}
    assert concurrent_predictions[1]["evidence"]


INVALID_REQUESTS = {
    "truncated": (b"{", 422, "Invalid JSON"),
    "not UTF-8": (b"\xff\xfe", 422, "Invalid JSON"),
    "deep nesting": (b"[" * 9999, 422, "Invalid JSON"),
    "lone surrogate": (QUESTION | {"id": "\ud800"}, 422, "Invalid JSON"),
    "empty": (b"", 422, "expected a JSON object"),
    "null": (b"null", 422, "expected a JSON object"),
    "string item": ([QUESTION, "Why?"], 422, "question 2: expected a JSON object"),
    "missing field": ({"question": "Why?"}, 422, "options: Field required"),
    "unknown field": (QUESTION | {"context": "lost"}, 422, "context: there is no such field"),
    "null option": ([QUESTION | {"options": ["a", None]}], 422, "question 1: options.1: Input should be"),
    "one option": ([QUESTION, QUESTION | {"options": ["one"]}], 422, "question 2: a question needs from 2"),
    "long question": (QUESTION | {"question": "why " * 999}, 422, "never cut"),
    "question count": ([QUESTION] * 1001, 413, "1,000 questions"),
    "body size": (QUESTION | {"passage": "x" * 2_000_000}, 413, "2,000,000 bytes"),
}


@pytest.mark.parametrize(("body", "status", "cause"), INVALID_REQUESTS.values(), ids=INVALID_REQUESTS)
def test_invalid_request_gets_its_cause_and_the_server_stays_up(client, body, status, cause):
    response = client.post("/answer", content=body if isinstance(body, bytes) else json.dumps(body))
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert client.get("/health").json() == {"status": "ok"}


def test_size_limit_applies_to_a_chunked_body(client):
    response = client.post("/answer", content=iter([b" " * 1_000_001] * 2))
    assert response.status_code == 413
    assert "2,000,000 bytes" in response.json()["detail"]


@pytest.mark.parametrize("path", ["/answer", "/explain"])
@pytest.mark.parametrize("content_type", [None, "text/plain", "application/x-www-form-urlencoded"])
def test_body_is_json_with_any_content_type_and_a_bom(client, path, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    response = client.post(path, content=codecs.BOM_UTF8 + json.dumps(QUESTION).encode(), headers=headers)
    assert (response.status_code, response.text) == (200, client.post(path, json=QUESTION).text)


def test_numeric_options_and_an_empty_list_are_accepted(client):
    assert client.post("/answer", json=QUESTION | {"options": [1, 2.5]}).json()["answer"] in ("1", "2.5")
    assert client.post("/answer", json=[]).json() == []


def test_explain_enforces_its_limits(client):
    assert client.post("/explain", json=QUESTION | {"passage": "x" * 10_000}).status_code == 413
    response = client.post("/explain", json=QUESTION | {"facts": [["a", "b", "c"]] * 101})
    assert response.status_code == 422
    assert "facts: List should have at most 100" in response.json()["detail"]


def test_added_fact_applies_to_one_request(client):
    original_html = client.post("/explain", json=QUESTION).text
    assert "floats on" in client.post("/explain", json=QUESTION | {"facts": [["cheque", "floats on", "sea"]]}).text
    assert client.post("/explain", json=QUESTION).text == original_html
    assert "AtLocation" in original_html
    assert "AtLocation" not in client.post("/explain", json=QUESTION | {"knowledge": False}).text


def test_api_documentation_is_complete_and_has_no_external_urls(client):
    spec = client.get("/openapi.json").json()
    assert set(spec["paths"]) == {"/answer", "/explain", "/health"}
    assert {"QuestionIn", "ExplainIn", "AnswerOut"} <= set(spec["components"]["schemas"])
    assert "POST /answer" in client.get("/docs").text
    assert all("://" not in client.get(path).text for path in ("/", "/docs"))


def test_unknown_host_header_is_rejected_on_loopback(client):
    assert client.get("/health", headers={"Host": "example.org"}).status_code == 400


@pytest.mark.parametrize("path", ["/answer", "/explain"])
@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_out_of_memory_gets_its_own_message_and_the_server_stays_up(reader, monkeypatch, path, error):
    def fail_allocation(batch):
        raise error

    client = TestClient(create_app(reader))
    with monkeypatch.context() as patch:
        patch.setattr(reader.backend, "compute_scores", fail_allocation)
        response = client.post(path, json=QUESTION)
    assert response.status_code == 500
    assert "out of memory" in response.json()["detail"]
    assert client.post(path, json=QUESTION).status_code == 200
