"""The paths that an answer reports, and their measured effects."""

import pytest
from model_factories import FUSIONS, QUESTIONS, create_reader

from sensegraft import Knowledge, Question
from sensegraft.outputs.summary import describe_knowledge_effect


@pytest.mark.parametrize("fusion", FUSIONS[1:])
def test_paths_have_spans_in_the_option_and_the_text(encoders, fusion):
    question = QUESTIONS[0]
    answer = create_reader(encoders(), fusion).answer(question)
    paths = {
        (
            question.options[path.option][slice(*path.option_span)],
            str(path),
            getattr(question, path.part)[slice(*path.span)],
        )
        for path in answer.evidence
    }
    assert ("bank", "bank —RelatedTo→ money", "money") in paths
    assert answer.evidence_for(2) == []


@pytest.mark.parametrize("fusion", ["links", "text"])
def test_an_effect_equals_the_change_from_deleting_the_fact(encoders, fusion):
    facts = [
        ("bank", "RelatedTo", "money"),
        ("money", "AtLocation", "bank"),
        ("cheque", "AtLocation", "bank"),
        ("money", "IsA", "zzz"),
    ]
    reader = create_reader(encoders(), fusion, graph=Knowledge.from_facts(facts))
    answer = reader.answer(QUESTIONS[0], effects=True)
    ablated = reader.answer(QUESTIONS[0], knowledge=Knowledge.from_facts(facts[2:]))
    effects = {path.facts[0].effect for path in answer.evidence if "money" in str(path)}
    assert list(effects) == pytest.approx([answer.probabilities[0] - ablated.probabilities[0]], abs=1e-6)
    assert abs(effects.pop()) > 1e-4


def test_no_fact_mattered_only_when_removing_all_changes_nothing(encoders):
    reader = create_reader(encoders(), "links")
    unlinked = Question(question="Where are they?", options=["at sea", "a bank"])
    # Only the question is linked to the passage, so no option has a path, but the fact changes the scores.
    indirect = Question(passage="A cow.", question="Where is the farm?", options=["here", "at sea"])
    assert describe_knowledge_effect(reader.answer(unlinked, effects=True)).startswith("No fact mattered")
    assert not describe_knowledge_effect(reader.answer(indirect, effects=True)).startswith("No fact mattered")
