"""Fusions and heads from other packages. `make test` installs examples/fusion_plugin, which these tests need."""

import json
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import synthetic_data
from model_factories import LAYOUTS, QUESTIONS, create_reader

from sensegraft import InputError, Question, Reader, registry, train
from sensegraft.cli import main
from sensegraft.export import export
from sensegraft.study.runner import run_study

ROOT = Path(__file__).parents[1]
PLUGIN_DIRECTORY = ROOT / "examples/fusion_plugin"
CHANCE = 1 / 3
STUDY = """
[settings]
train = "questions.jsonl"
dev = "questions.jsonl"
knowledge = "facts.tsv"
encoder = '{encoder}'
epochs = 6
learning_rate = 1e-3

[rows.example]
fusion = "example"
grid.min_fact_weight = [0.5, 2.0]
"""


@pytest.fixture
def site_directory(tmp_path, monkeypatch):
    """A directory on `sys.path`. Its modules and entry points are forgotten after the test."""
    directory = tmp_path / "site"
    directory.mkdir()
    monkeypatch.syspath_prepend(directory)
    yield directory
    registry._find_entry_points.cache_clear()
    for path in directory.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.fixture(scope="module")
def encoder(encoders):
    return encoders(words=synthetic_data.VOCABULARY, hidden_size=64, dropout=0.0, initializer_range=0.05)


@pytest.fixture(scope="module")
def connection_task():
    return synthetic_data.create_connection_task(450)


@pytest.fixture(scope="module")
def trained(encoder, connection_task, tmp_path_factory):
    """The reader that `train` returned, and its directory."""
    questions, knowledge = connection_task
    directory = tmp_path_factory.mktemp("plugin") / "reader"
    settings = {"encoder": encoder, "fusion": "example", "min_fact_weight": 0.5, "epochs": 3, "learning_rate": 1e-3}
    return train(questions[:200], dev=questions[200:250], knowledge=knowledge, out=directory, **settings), directory


def register_entry_point(site_directory, group, name, value):
    """Install a distribution that has only this entry point, and return its dist-info directory."""
    distribution_name = f"plugin{len(list(site_directory.glob('*.dist-info')))}"
    directory = site_directory / f"{distribution_name}-1.0.dist-info"
    directory.mkdir()
    (directory / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution_name}\nVersion: 1.0\n")
    (directory / "entry_points.txt").write_text(f"[{group}]\n{name} = {value}\n")
    registry._find_entry_points.cache_clear()
    return directory


def write_task_files(questions, directory):
    """Write questions.jsonl, and facts.tsv with the fact about each correct option."""
    records = [{name: getattr(question, name) for name in ("passage", "question", "options")} for question in questions]
    lines = [
        json.dumps(record | {"answer": "ABC"[question.answer]})
        for record, question in zip(records, questions, strict=True)
    ]
    (directory / "questions.jsonl").write_text("\n".join(lines))
    facts = [
        f"{question.passage.split()[-1][:-1]}\tgoes with\t{question.options[question.answer]}\n"
        for question in questions
    ]
    (directory / "facts.tsv").write_text("".join(facts))


def predict_probabilities(reader, questions):
    return np.concatenate([answer.probabilities for answer in reader.predict(questions)])


def read_config(reader_directory):
    return json.loads((reader_directory / "sensegraft.json").read_bytes())["config"]


def test_example_is_under_80_lines_and_the_installed_copy_is_current():
    sources = sorted((PLUGIN_DIRECTORY / "sensegraft_example").glob("*.py"))
    assert sum(len(path.read_bytes().splitlines()) for path in (*sources, PLUGIN_DIRECTORY / "pyproject.toml")) < 80
    for path in sources:
        assert (files("sensegraft_example") / path.name).read_bytes() == path.read_bytes(), "run make test"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_example_starts_as_a_no_op(encoders, layout):
    encoder = encoders(nli=True)  # its scores come from its own classifier, and not from a random head
    reader, baseline = (create_reader(encoder, fusion, layout, perturb=False) for fusion in ("example", "none"))
    assert reader.answer(QUESTIONS[0]).evidence
    np.testing.assert_array_equal(predict_probabilities(reader, QUESTIONS), predict_probabilities(baseline, QUESTIONS))


def test_example_solves_the_connection_task_only_with_the_graph(trained, connection_task):
    (reader, _), (questions, knowledge) = trained, connection_task
    assert reader.evaluate(questions[250:]).accuracy >= 0.9
    low, high = reader.evaluate(questions[250:], knowledge=knowledge.shuffle_objects(0)).interval
    assert low <= CHANCE <= high


def test_example_reports_the_deciding_fact_and_its_effect(trained, connection_task):
    (reader, _), question = trained, connection_task[0][-1]
    [evidence] = reader.answer(question, effects=True).evidence
    [fact] = evidence.facts
    assert evidence.option == question.answer
    assert (fact.subject, fact.object) == (question.passage[slice(*evidence.span)], question.options[question.answer])
    assert fact.effect > 0.2


def test_example_loads_with_its_weights_and_its_setting(trained, connection_task):
    (reader, directory), questions = trained, connection_task[0][250:270]
    assert read_config(directory)["fusion"] == "example"
    assert read_config(directory)["fusion_settings"] == {"min_fact_weight": 0.5}
    loaded = Reader.from_pretrained(directory)
    np.testing.assert_allclose(predict_probabilities(loaded, questions), predict_probabilities(reader, questions))
    question = Question(question="What goes with a cow?", options=["milk", "grass"])
    answer = loaded.answer(question, knowledge=[("cow", "goes with", "milk", 0.4), ("cow", "goes with", "grass", 0.6)])
    assert [evidence.option for evidence in answer.evidence] == [1]


def test_example_export_answers_as_its_reader_does_without_torch(trained, connection_task, tmp_path):
    _, directory = trained
    export(directory, tmp_path / "export")
    reader, exported = Reader.from_pretrained(directory, precision="fp32"), Reader.from_pretrained(tmp_path / "export")
    question, unconnected = connection_task[0][-1], Question(question="Who?", options=["x", "y"])
    for questions in (connection_task[0][250:270], [unconnected]):
        expected = predict_probabilities(reader, questions)
        np.testing.assert_allclose(predict_probabilities(exported, questions), expected, atol=1e-4)

    code = f"""
import sys
sys.modules["torch"] = None
from sensegraft import Question, Reader
question = Question(passage={question.passage!r}, question={question.question!r}, options={question.options!r})
answer = Reader.from_pretrained(sys.argv[1]).answer(question)
print(answer.index, answer.evidence[0].option)
"""
    process = subprocess.run([sys.executable, "-c", code, tmp_path / "export"], capture_output=True, encoding="utf-8")
    assert process.stdout.split() == [str(question.answer)] * 2, process.stderr


def test_example_runs_in_a_study_that_varies_its_setting(encoder, connection_task, tmp_path):
    write_task_files(connection_task[0][:48], tmp_path)
    (tmp_path / "study.toml").write_text(STUDY.format(encoder=encoder))

    assert run_study(tmp_path / "study.toml", tmp_path / "out").count("| 1 of 1 |") == 2
    runs = [json.loads(path.read_bytes()) for path in (tmp_path / "out/runs").glob("*.json")]
    gains = {run["settings"]["min_fact_weight"]: run["training"]["knowledge_gain"]["mean"] for run in runs}
    assert gains[0.5] > 0.2
    assert gains[2.0] == 0  # every fact has the weight 1


def test_plugin_setting_is_validated_and_refused_for_another_fusion(encoders):
    with pytest.raises(InputError, match="min_fact_weight = 'high' is not valid"):
        create_reader(encoders(), "example", min_fact_weight="high")
    with pytest.raises(InputError, match=r"min_fact_weight is not a setting of the links fusion.*example"):
        create_reader(encoders(), "links", min_fact_weight=1.0)


def test_plugin_setting_with_the_name_of_another_setting_is_refused(encoders, site_directory):
    (site_directory / "colliding.py").write_text(
        "from sensegraft.registry import FusionSettings, FusionSpec\n"
        "class CollidingSettings(FusionSettings):\n    batch_size: int = 1\n"
        "SPEC = FusionSpec(settings_class=CollidingSettings)\n"
    )
    register_entry_point(site_directory, "sensegraft.fusions", "colliding", "colliding:SPEC")
    with pytest.raises(InputError, match="batch_size is defined by more than one"):
        create_reader(encoders(), "colliding", batch_size=2)


def test_plugin_feature_with_the_name_of_another_input_is_refused(encoders):
    reader = create_reader(encoders(), "example")
    reader.processor.extractor.collate_features = lambda features, _: {"ids": features["connected_tokens"]}
    with pytest.raises(ValueError, match=r"\['ids'\] have the names of other model inputs"):
        reader.predict(QUESTIONS)


def test_documented_head_trains_from_the_command_line_and_loads_with_its_setting(
    encoder, connection_task, site_directory, tmp_path
):
    [source] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.DOTALL)
    (site_directory / "mlp_head.py").write_text(source, "utf-8")
    dist_info = register_entry_point(site_directory, "sensegraft.heads", "mlp", "mlp_head:MlpHead")
    (questions, knowledge), directory = connection_task, tmp_path / "reader"
    write_task_files(questions[:250], tmp_path)
    paths = [
        tmp_path / "questions.jsonl",
        "--knowledge",
        tmp_path / "facts.tsv",
        "--encoder",
        encoder,
        "--out",
        directory,
    ]
    flags = "--fusion example --head mlp --set mlp_size=12 --set min_fact_weight=0.5 --epochs 3 --learning-rate 1e-3"
    with pytest.raises(SystemExit) as exit_info:
        main(["train", *map(str, paths), *flags.split()])
    assert exit_info.value.code == 0

    assert read_config(directory)["fusion_settings"] == {"min_fact_weight": 0.5}
    assert (read_config(directory)["head"], read_config(directory)["head_settings"]) == ("mlp", {"mlp_size": 12})
    loaded = Reader.from_pretrained(directory)
    assert loaded.backend.model.head.hidden.out_features == 12
    assert loaded.evaluate(questions[250:], knowledge=knowledge).accuracy >= 0.9

    shutil.rmtree(dist_info)
    registry._find_entry_points.cache_clear()
    with pytest.raises(InputError, match=r"There is no head 'mlp'.*install the package that provides it"):
        Reader.from_pretrained(directory)


def test_reader_whose_fusion_is_not_installed_names_the_fusion(encoders, site_directory, tmp_path):
    dist_info = register_entry_point(site_directory, "sensegraft.fusions", "temporary", "sensegraft_example:SPEC")
    create_reader(encoders(), "temporary").save_pretrained(tmp_path / "reader")
    assert Reader.from_pretrained(tmp_path / "reader").config.fusion == "temporary"
    shutil.rmtree(dist_info)
    registry._find_entry_points.cache_clear()
    with pytest.raises(InputError, match=r"There is no fusion 'temporary'.*links.*install the package that provides"):
        Reader.from_pretrained(tmp_path / "reader")


@pytest.mark.parametrize("kind", ["fusion", "head"])
def test_manifest_that_names_an_importable_object_imports_nothing(saved_reader, site_directory, tmp_path, kind):
    (site_directory / "unregistered.py").write_text("VALUE = 1\n")
    directory = shutil.copytree(saved_reader, tmp_path / "reader")
    manifest = json.loads((directory / "sensegraft.json").read_bytes())
    manifest["config"][kind] = "unregistered:VALUE"
    (directory / "sensegraft.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=f"There is no {kind} 'unregistered:VALUE'"):
        Reader.from_pretrained(directory)
    assert "unregistered" not in sys.modules
    assert __import__("unregistered").VALUE == 1  # an import would have succeeded


@pytest.mark.parametrize(("kind", "name"), [("fusion", "links"), ("head", "linear")])
def test_name_that_is_registered_twice_is_an_error(saved_reader, site_directory, kind, name):
    register_entry_point(site_directory, f"sensegraft.{kind}s", name, "other_package:VALUE")
    with pytest.raises(InputError, match=f"The {kind} '{name}' is registered more than once") as error:
        Reader.from_pretrained(saved_reader)
    assert "other_package:VALUE" in str(error.value)
    assert "sensegraft." in str(error.value)
