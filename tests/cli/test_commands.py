import json
import subprocess
import sys
from pathlib import Path

import pytest

from sensegraft import InputError
from sensegraft.training import api

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_build_train_evaluate_and_predict(run_cli, encoders, tmp_path):
    graph, reader, test = tmp_path / "graph", tmp_path / "reader", EXAMPLES / "test.csv"
    assert "390 facts" in run_cli("knowledge", "build", EXAMPLES / "facts.tsv", "--out", graph, "--vectors", "random")
    settings = ["--fusion", "linear", "--hops", "1", "--layers", "0,1", "--layout", "shared", "--epochs", "3"]
    summary = run_cli(
        "train", EXAMPLES / "train.csv", "--knowledge", graph, "--encoder", encoders(), "--out", reader, *settings
    )
    assert "it helped" in summary

    evaluation = json.loads(run_cli("evaluate", reader, test, "--json", "--group-by", "Topic"))
    assert evaluation["accuracy"] > 0.9
    assert (evaluation["questions"], list(evaluation["groups"])) == (90, ["animals", "pests", "plants"])
    assert json.loads(run_cli("evaluate", reader, test, "--json", "--no-knowledge"))["accuracy"] < 0.5

    lines = list(map(json.loads, run_cli("predict", reader, test).splitlines()))
    assert [line["id"] for line in lines] == [f"test-{number}" for number in range(1, 91)]
    assert list(lines[0]) == ["id", "answer", "index", "probabilities"]
    assert run_cli("predict", reader, test, "--out", tmp_path / "labels.lst") == ""
    assert (tmp_path / "labels.lst").read_text().split() == [str(line["index"]) for line in lines]


def test_second_knowledge_source_is_rejected(run_cli, saved_reader, tmp_path):
    graphs = ["--knowledge", "first.tsv", "--knowledge", EXAMPLES / "facts.tsv"]
    for command in (["predict", saved_reader], ["train", "--out", tmp_path / "reader"]):
        assert "knowledge build first.tsv" in run_cli(*command, EXAMPLES / "test.csv", *graphs, status=2)


def test_ask_accepts_repeated_and_variadic_options_and_writes_html(run_cli, saved_reader, tmp_path):
    command = ["ask", saved_reader, "--question", "Where is a cow?"]
    repeated = json.loads(run_cli(*command, "--option", "farm", "--option", "-5", "--option", "sea", "--json"))
    assert json.loads(run_cli(*command, "--option", "farm", "-5", "sea", "--json")) == repeated
    assert repeated["evidence"][0]["facts"][0]["relation"] == "AtLocation"
    assert "cow —AtLocation→ farm (" in run_cli(*command, "--option", "farm", "sea", "--html", tmp_path / "page.html")
    assert "Without knowledge" in (tmp_path / "page.html").read_text("utf-8")


def test_show_prints_neighbors_and_paths(run_cli, tmp_path):
    (tmp_path / "facts.tsv").write_text("cow\tgives\tmilk\nIce Cream\tMadeOf\tmilk\n")
    assert run_cli("knowledge", "show", tmp_path / "facts.tsv", "Milk") == "milk ←MadeOf— ice_cream\nmilk ←gives— cow\n"
    assert (
        run_cli("knowledge", "show", tmp_path / "facts.tsv", "cows", "ice cream")
        == "cow —gives→ milk, ice_cream —MadeOf→ milk\n"
    )


def test_input_error_exits_with_status_2(run_cli, saved_reader, tmp_path):
    (tmp_path / "quiz.csv").write_text("question,A,B,answer\nWho?,x,y,A\nWhy?,x,y,\n")
    assert "quiz.csv, row 3: there is no answer" in run_cli("evaluate", saved_reader, tmp_path / "quiz.csv", status=2)
    assert "Check the path" in run_cli("predict", saved_reader, tmp_path / "none.csv", status=2)
    assert "already exists" in run_cli(
        "predict", saved_reader, tmp_path / "quiz.csv", "--out", tmp_path / "quiz.csv", status=2
    )
    assert "There is no directory" in run_cli("predict", tmp_path / "nothing", tmp_path / "quiz.csv", status=2)


def test_missing_extra_reports_its_install_command(run_cli, saved_reader, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[serve]"' in run_cli("serve", saved_reader, status=2)


@pytest.mark.parametrize("arguments", [["--help"], ["knowledge", "show", str(EXAMPLES / "facts.tsv"), "moss"]])
def test_help_and_show_do_not_import_torch(arguments):
    code = f"import sys; sys.modules['torch'] = None; from sensegraft.cli import main; main({arguments})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120).returncode == 0


def test_help_imports_no_numerical_or_server_library():
    modules = ["numpy", "polars", "transformers", "fastapi"]
    code = f"import sys; sys.modules |= dict.fromkeys({modules}); from sensegraft.cli import main; main(['ask', '-h'])"
    assert "@REVISION" in subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)


def test_train_passes_only_the_given_settings_and_any_fusion_name(run_cli, monkeypatch, tmp_path):
    def report_settings(questions, *, out, dev, knowledge, overwrite, **settings):
        raise InputError(json.dumps(settings))

    monkeypatch.setattr(api, "train", report_settings)
    command = ["train", EXAMPLES / "test.csv", "--out", tmp_path]
    assert run_cli(*command, status=2) == "Error: {}\n"
    message = run_cli(*command, "--fusion", "example", "--seed", "0", "--directed", status=2)
    assert message == 'Error: {"fusion": "example", "seed": 0, "directed": true}\n'
