"""Options for reading input files, and protection of those files from being overwritten."""

import json
import shutil
from pathlib import Path

import pytest

from sensegraft import InputError, Knowledge, load_questions

QUESTION_CSV = "question,A,B,answer\nWhere is a cow?,farm,-$5,A\n"
QUESTION_JSON = json.dumps({"question": "Where is a cow?", "options": ["farm", "sea"]})
ASK_OPTIONS = ["--question", "Where?", "--option", "farm", "sea"]
# Detection cannot choose this encoding: the bytes are also valid UTF-8.
ENCODING, TERM = "cp1252", "cafÃ©"
FACT_OPTIONS = [f"--fact-column={pair}" for pair in ("subject=z", "relation=y", "object=x")] + ["--encoding", ENCODING]


@pytest.fixture(autouse=True)
def _create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bank").mkdir()
    for name, text in {
        "q.csv": QUESTION_CSV,
        "titled.csv": f"Unit 4 quiz,,,\n{QUESTION_CSV}",
        "bank/q.csv": QUESTION_CSV,
        "dev.jsonl": QUESTION_JSON,
        "dev-labels.lst": "0\n",
        "facts.csv": "subject,relation,object\ncow,AtLocation,farm\n",
        "columns.csv": f"x,y,z\nfarm,sells,{TERM}\n",
        "encoded.csv": f"question,A,B,answer,topic\nWhere?,{TERM},{TERM}s,A,{TERM}\n",
        "passage.txt": f"A {TERM}.",
    }.items():
        Path(name).write_text(text, ENCODING)


def test_knowledge_commands_apply_fact_columns_and_encoding(run_cli):
    run_cli("knowledge", "build", "columns.csv", "--out", "graph", *FACT_OPTIONS)
    expected = f"farm ←sells— {next(Knowledge.from_facts([(TERM, 'sells', 'farm')]).iter_facts()).subject}\n"
    assert run_cli("knowledge", "show", "graph", "farm") == expected
    assert run_cli("knowledge", "show", "columns.csv", "farm", *FACT_OPTIONS) == expected


@pytest.mark.parametrize(
    "command",
    [
        ["train", "q.csv", "--out", "trained"],
        ["evaluate", "reader", "q.csv"],
        ["predict", "reader", "q.csv"],
        ["ask", "reader", *ASK_OPTIONS],
        ["serve", "reader", "--port", "0"],
        ["export", "reader", "--out", "exported"],
    ],
    ids=lambda command: command[0],
)
def test_fact_options_reach_the_loader_and_require_knowledge(run_cli, monkeypatch, command):
    def report_arguments(source, *, columns, encoding):
        raise InputError(json.dumps([source, columns, encoding]))

    monkeypatch.setattr(Knowledge, "load", report_arguments)
    message = run_cli(*command, "--knowledge", "columns.csv", *FACT_OPTIONS, status=2)
    assert json.dumps(["columns.csv", {"subject": "z", "relation": "y", "object": "x"}, ENCODING]) in message
    assert "--fact-column requires --knowledge" in run_cli(*command, *FACT_OPTIONS, status=2)


def test_encoding_applies_to_questions_and_a_passage_file(run_cli, saved_reader):
    assert TERM in json.loads(run_cli("predict", saved_reader, "encoded.csv", "--encoding", ENCODING))["answer"]
    assert TERM in run_cli("evaluate", saved_reader, "encoded.csv", "--group-by", "topic", "--encoding", ENCODING)
    run_cli("ask", saved_reader, *ASK_OPTIONS, "--passage", "passage.txt", "--encoding", ENCODING, "--html", "a.html")
    assert TERM in Path("a.html").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", "dev.jsonl", "--out", "dev.jsonl"],
        ["predict", "dev.jsonl", "--out", "bank/../dev.jsonl"],
        ["predict", "dev.jsonl", "--out", "dev-labels.lst"],
        ["predict", "titled.csv", "--out", "titled.csv"],
        ["predict", "bank", "--out", "bank/q.csv"],
        ["predict", "q.csv", "--knowledge", "facts.csv", "--out", "facts.csv"],
        ["ask", *ASK_OPTIONS, "--knowledge", "facts.csv", "--html", "facts.csv"],
        ["ask", *ASK_OPTIONS, "--passage", "passage.txt", "--html", "passage.txt"],
        ["ask", *ASK_OPTIONS, "--html", "reader/sensegraft.json"],
    ],
    ids=lambda arguments: f"{arguments[0]} {arguments[-1]}",
)
def test_output_does_not_replace_an_input(run_cli, saved_reader, arguments):
    shutil.copytree(saved_reader, "reader")
    command, *options, output = arguments
    original_bytes = Path(output).read_bytes()
    assert "would replace the input" in run_cli(command, "reader", *options, output, "--overwrite", status=2)
    assert Path(output).read_bytes() == original_bytes


def test_review_csv_replaces_its_input_if_it_keeps_every_cell(run_cli, saved_reader):
    questions = load_questions("q.csv")
    for _ in range(2):
        run_cli("predict", saved_reader, "q.csv", "--out", "q.csv", "--overwrite")
    assert load_questions("q.csv") == questions
    assert "new_prediction" in Path("q.csv").read_text("utf-8")


def test_overwrite_replaces_an_earlier_output_in_the_data_directory(run_cli, saved_reader):
    Path("bank/predictions.lst").write_text("0\n1\n0\n")
    run_cli("predict", saved_reader, "bank", "--out", "bank/predictions.lst", "--overwrite")
    assert len(Path("bank/predictions.lst").read_text().split()) == 1
