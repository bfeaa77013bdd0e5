"""Evidence reuses the facts that were retrieved for scoring."""

from unittest.mock import patch

import pytest
from model_factories import create_reader

from sensegraft import Question


@pytest.mark.parametrize(("fusion", "layout"), [("gate", "joint"), ("links", "pair"), ("text", "shared")])
def test_retrieval_runs_once_per_window(encoders, fusion, layout):
    reader = create_reader(encoders(), fusion, layout)
    question = Question(passage="The cow gave milk. " * 60, question="Where is a cow?", options=["farm", "ice cream"])
    [windows] = reader.processor.encode_questions([question]).windows
    extractor_class = type(reader.processor.extractor)
    with patch.object(extractor_class, "retrieve", autospec=True, side_effect=extractor_class.retrieve) as retrieve:
        assert reader.answer(question).evidence
    assert retrieve.call_count == len(windows) > 1
