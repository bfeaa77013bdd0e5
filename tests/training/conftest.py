import json

import pytest
import synthetic_data


@pytest.fixture(scope="session")
def connection_task():
    """48 questions and their graph."""
    return synthetic_data.create_connection_task(48)


@pytest.fixture(scope="session")
def task_paths(connection_task, tmp_path_factory):
    """The `questions` and `knowledge` arguments of `train` for `connection_task`, as paths."""
    (questions, knowledge), directory = connection_task, tmp_path_factory.mktemp("task")
    rows = (
        {name: getattr(question, name) for name in ("passage", "question", "options", "answer")}
        for question in questions
    )
    (directory / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    knowledge.save(directory / "knowledge")
    return {"questions": directory / "questions.jsonl", "knowledge": directory / "knowledge"}


@pytest.fixture
def fp32_precision(monkeypatch):
    """bf16 rounds differently for each batch shape and each machine."""
    monkeypatch.setenv("SENSEGRAFT_PRECISION", "fp32")
