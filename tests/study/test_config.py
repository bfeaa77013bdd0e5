import json
import sys
from pathlib import Path

import pytest

from sensegraft import InputError, registry
from sensegraft.study.config import read_study
from sensegraft.study.runner import run_study

PLUGIN_SOURCE = """
from sensegraft.registry import FusionSettings, FusionSpec

class ScaledSettings(FusionSettings):
    fact_scale: float = 1.0

SPEC = FusionSpec(settings_class=ScaledSettings)
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    metadata_directory = tmp_path / "site/study_plugin-1.0.dist-info"
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text("Metadata-Version: 2.1\nName: study_plugin\nVersion: 1.0\n")
    (metadata_directory / "entry_points.txt").write_text("[sensegraft.fusions]\nscaled = study_plugin:SPEC\n")
    (tmp_path / "site/study_plugin.py").write_text(PLUGIN_SOURCE)
    monkeypatch.syspath_prepend(tmp_path / "site")
    registry._find_entry_points.cache_clear()
    yield
    registry._find_entry_points.cache_clear()
    sys.modules.pop("study_plugin", None)


def read_variants(path, **overrides):
    return {variant.name: variant for variant in read_study(path, overrides).groups[0].variants}


def test_a_row_omits_the_shared_settings_that_its_fusion_does_not_use(write_study):
    rows = """
    [rows.x]
    grid.fusion = ["none", "links", "text", "gate", "linear"]
    [rows.tags]
    knowledge = ""
    attributes = ["pos"]
    [rows.explicit]
    fusion = "links"
    hops = 1
    """
    path = write_study(rows, vectors="'random'", hops=3, directed="true", layers="[0]")
    variants = read_variants(path, knowledge="other.tsv").values()
    names = {"hops", "directed", "layers"}
    assert [
        (variant.inputs.knowledge, variant.inputs.vectors, names & variant.settings.keys()) for variant in variants
    ] == [
        ("", "", set()),
        ("other.tsv", "", {"directed", "layers"}),
        ("other.tsv", "", {"directed"}),
        ("other.tsv", "random", {"directed", "hops"}),
        ("other.tsv", "random", {"directed", "hops", "layers"}),
        ("", "", set()),
        ("other.tsv", "", {"directed", "layers"}),
    ]


def test_a_shared_setting_that_no_row_accepts_is_refused(write_study):
    with pytest.raises(InputError, match="layers is not a setting of the gate fusion"):
        read_variants(write_study("[rows.gate]\nfusion = 'gate'"), layers="[0]")


def test_a_plugin_fusion_runs_with_its_settings(plugin, write_study, compute_keys, tmp_path):
    path = write_study("[rows.x]\ngrid.fusion = ['none', 'scaled']", fact_scale=2.5, hops=1)
    assert run_study(path, tmp_path / "out").count("| 1 of 1 |") == 2
    keys = compute_keys(path)
    settings = [json.loads((tmp_path / f"out/runs/{key}.json").read_bytes())["settings"] for key in keys]
    assert [values.get("fact_scale") for values in settings] == [None, 2.5]
    assert [key in keys for key in compute_keys(path, fact_scale=3)] == [True, False]


def test_the_study_file_is_utf8(write_study):
    path = write_study('[rows."café"]')
    text = path.read_text(encoding="utf-8")
    path.write_text(text, encoding="utf-8-sig")
    assert list(read_variants(path)) == ["café"]
    path.write_text(text, encoding="cp1252")
    with pytest.raises(InputError, match=r"study\.toml: line \d+ is not valid UTF-8"):
        read_variants(path)


@pytest.mark.parametrize(
    ("rows", "settings", "expected"),
    [
        ("[rows.a]", {"train": None}, "train is missing"),
        ("[rows.a]", {"dev": None}, "dev is missing"),
        ("[rows.a]", {"most_questions": 0}, "most_questions = '0' is not valid"),
        ("[rows.a]\nseed = 1", {}, "Give seeds at the top"),
        ("[rows.a]\n[rows.b]\ndev = 'other.csv'", {}, "compared on the same questions"),
        ("[rows.a]\ngrid.epochs = 1", {}, "must give lists"),
    ],
)
def test_an_invalid_study_file_is_refused(write_study, rows, settings, expected):
    with pytest.raises(InputError, match=expected):
        read_variants(write_study(rows, **settings))


def test_a_missing_study_file_is_refused():
    with pytest.raises(InputError, match=r"Cannot read missing\.toml"):
        read_variants(Path("missing.toml"))
