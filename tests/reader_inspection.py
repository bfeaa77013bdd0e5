"""Functions that read a reader's scores and saved files."""

from pathlib import Path

import numpy as np
from model_factories import QUESTIONS
from safetensors.numpy import load_file

from sensegraft.inference.scoring import score_questions

FIXTURES = Path(__file__).parent / "fixtures"
# Concepts of `model_factories.FACTS` that are not in the tiny tokenizers' vocabulary, as a graph stores them.
GRAPH_ONLY_CONCEPTS = {"dollar", "eat_grass", "ice_cream"}


def compute_scores(reader, questions=QUESTIONS):
    """Return the scores of all options, before the temperature."""
    return np.concatenate(score_questions(questions, reader.processor, reader.backend))


def list_files(directory):
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


def find_stored_strings(directory, strings):
    """Return those of `strings` that occur in the bytes of any file below `directory`."""
    contents = [(directory / name).read_bytes() for name in list_files(directory)]
    return {string for string in strings if any(string.encode() in content for content in contents)}


def assert_equal_weights(first_directory, second_directory, tolerance=0.0):
    first, second = (
        load_file(directory / "encoder/model.safetensors") | load_file(directory / "graft.safetensors")
        for directory in (first_directory, second_directory)
    )
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], atol=tolerance, rtol=0, err_msg=name)
