import csv
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest

from sensegraft.study import estimate, runner
from sensegraft.study.config import read_study
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.run_keys import describe_run

ROOT = Path(__file__).parents[2]
BASE_SETTINGS = {
    "train": f"'{ROOT}/examples/train.csv'",
    "dev": f"'{ROOT}/examples/test.csv'",
    "knowledge": f"'{ROOT}/examples/facts.tsv'",
    "epochs": "1",
    "most_questions": "6",
}


@pytest.fixture(autouse=True)
def _shorten_speed_measurement(monkeypatch):
    monkeypatch.setattr(estimate, "MATRIX_SIZE", 128)
    monkeypatch.setattr(estimate, "MIN_MEASUREMENT_SECONDS", 0)


@pytest.fixture
def write_study(encoders, tmp_path):
    """Write a study of `tables`. Each keyword replaces a setting with a TOML value, or removes it if None."""

    def write(tables, *, header="", **settings):
        settings = {"encoder": f"'{encoders()}'"} | BASE_SETTINGS | settings
        lines = [f"{name} = {value}" for name, value in settings.items() if value is not None]
        path = tmp_path / "study.toml"
        path.write_text("\n".join([header, "[settings]", *lines, tables]), encoding="utf-8")
        return path

    return write


@pytest.fixture
def compute_keys():
    def compute(path, **overrides):
        study, data = read_study(path, {name: str(value) for name, value in overrides.items()}), StudyDataCache()
        return [describe_run(run, data).key for run in study.list_runs()]

    return compute


@pytest.fixture
def read_csv():
    def read(path):
        with path.open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))

    return read


@pytest.fixture
def train_spy(monkeypatch):
    spy = Mock(wraps=runner.train)
    monkeypatch.setattr(runner, "train", spy)
    return spy


@pytest.fixture
def copy_fixture(tmp_path, monkeypatch):
    """Copy a directory of tests/fixtures, with format-1 beside it, and make it the working directory."""

    def copy(name):
        for directory_name in {name, "format-1"}:
            shutil.copytree(ROOT / "tests/fixtures" / directory_name, tmp_path / directory_name)
        monkeypatch.chdir(tmp_path / name)
        for path in Path("study/runs").iterdir():
            path.touch()  # a result is newer than its inputs, which git does not preserve
        return Path("study.toml"), Path("study")

    return copy
