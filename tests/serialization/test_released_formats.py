"""Readers that were saved in each format keep their probabilities. Never regenerate or edit these fixtures."""

import json

import numpy as np
import pytest
from reader_inspection import FIXTURES

from sensegraft import Knowledge, Reader, load_questions

QUESTIONS = load_questions(FIXTURES / "format-1/questions.jsonl")
READER_NAMES = {
    1: ("linear", "links", "text", "links-exported"),
    2: ("links", "gate", "attention", "links-drop-relations", "gate-exported"),
    3: ("links", "linear"),
}
CASES = [(version, name) for version, names in READER_NAMES.items() for name in names]
TOLERANCE = 1e-4


def read_probabilities(version, name):
    recorded = {}
    for path in (FIXTURES / f"format-{version}").glob("probabilities*.json"):
        recorded |= json.loads(path.read_text())
    return np.concatenate(recorded.get(name) or recorded[name.removesuffix("-exported")])


def compute_probabilities(reader):
    return np.concatenate([answer.probabilities for answer in reader.predict(QUESTIONS)])


@pytest.mark.parametrize(("version", "name"), CASES)
def test_a_released_reader_gives_its_recorded_probabilities(tmp_path, version, name):
    directory, expected = FIXTURES / f"format-{version}" / name, read_probabilities(version, name)
    assert json.loads((directory / "sensegraft.json").read_text())["format_version"] == version
    released = Reader.from_pretrained(directory, precision="fp32")
    released.save_pretrained(tmp_path / "resaved")
    has_other_facts = name == "links-drop-relations"
    original_knowledge = Knowledge.load(directory / "knowledge" if has_other_facts else FIXTURES / "format-1/knowledge")
    for reader in (released, Reader.from_pretrained(tmp_path / "resaved", precision="fp32")):
        for knowledge in (None, original_knowledge):
            actual = compute_probabilities(reader.with_knowledge(knowledge))
            np.testing.assert_allclose(actual, expected, atol=TOLERANCE, rtol=0)
    assert np.abs(compute_probabilities(released.without_knowledge()) - expected).max() > 10 * TOLERANCE
