"""Saving a reader over an existing one."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from model_factories import QUESTIONS, create_knowledge, create_reader
from reader_inspection import FIXTURES, compute_scores, list_files

from sensegraft import InputError, Reader, train

USER_FILES = ("notes.txt", "data/quiz.csv", "encoder/notes.txt", "knowledge/facts.tsv")
requires_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/maps")


def list_mapped_files(directory):
    return set(re.findall(f"{re.escape(str(directory))}/.*", Path("/proc/self/maps").read_text()))


@pytest.fixture
def maps_at_renames(monkeypatch, tmp_path):
    """For each rename of a path in tmp_path/reader, the files there that were memory-mapped at that moment."""
    directory, snapshots = tmp_path / "reader", []

    def wrap(rename):
        def record_and_rename(source, *arguments, **options):
            if Path(source).is_relative_to(directory):
                snapshots.append(list_mapped_files(directory))
            return rename(source, *arguments, **options)

        return record_and_rename

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, wrap(getattr(os, name)))
    return snapshots


def test_overwriting_replaces_only_the_readers_files(encoders, tmp_path):
    directory = shutil.copytree(FIXTURES / "format-2/gate-exported", tmp_path / "reader")
    for name in USER_FILES:
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(name)
    reader = create_reader(encoders())
    with pytest.raises(InputError, match="overwrite=True"):
        reader.save_pretrained(directory)
    reader.save_pretrained(directory, overwrite=True)
    reader.save_pretrained(tmp_path / "new")
    assert list_files(directory) == sorted([*list_files(tmp_path / "new"), *USER_FILES])
    assert tuple((directory / name).read_text() for name in USER_FILES) == USER_FILES
    loaded = Reader.from_pretrained(directory, precision="fp32")
    np.testing.assert_allclose(compute_scores(loaded), compute_scores(reader), atol=1e-5)


@requires_proc
@pytest.mark.parametrize(
    ("name", "precision"),
    [
        ("format-3/linear", "fp32"),
        ("format-3/links", "bf16"),
        ("format-2/gate-exported", "fp32"),
        ("format-1/links-exported", "int8"),
    ],
)
def test_no_file_is_mapped_when_a_reader_is_saved_over_itself(tmp_path, maps_at_renames, name, precision):
    """Windows cannot rename or delete a mapped file."""
    directory = shutil.copytree(FIXTURES / name, tmp_path / "reader")
    reader = Reader.from_pretrained(directory, precision=precision)
    expected = compute_scores(reader)
    assert list_mapped_files(directory)
    for _ in range(2):
        reader.save_pretrained(directory, overwrite=True)
        np.testing.assert_allclose(compute_scores(reader), expected, atol=1e-5)
    assert maps_at_renames
    assert set().union(*maps_at_renames) == set()
    np.testing.assert_allclose(
        compute_scores(Reader.from_pretrained(directory, precision=precision)), expected, 0, 1e-5
    )


@requires_proc
def test_no_file_is_mapped_when_training_replaces_its_initial_reader(tmp_path, maps_at_renames):
    directory = shutil.copytree(FIXTURES / "format-3/linear", tmp_path / "reader")
    settings = {"knowledge": create_knowledge(), "fusion": "linear", "epochs": 1}
    train(QUESTIONS, dev=QUESTIONS, encoder=directory, out=directory, overwrite=True, **settings)
    assert maps_at_renames
    assert set().union(*maps_at_renames) == set()
    assert Reader.from_pretrained(directory).training["questions"] == len(QUESTIONS)
