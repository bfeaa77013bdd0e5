"""Looking up terms: their mentions in a text, and the paths between two of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from sensegraft import Knowledge
from sensegraft.knowledge.browse import find_shortest_paths
from sensegraft.knowledge.entity_linking import find_mentions

NODE_COUNT = 12
NODES = st.sampled_from([f"n{index}" for index in range(NODE_COUNT)])
GRAPHS = st.lists(
    st.tuples(NODES, st.sampled_from(["IsA", "PartOf"]), NODES).filter(lambda fact: fact[0] != fact[2]),
    min_size=1,
    max_size=25,
)


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("COVID-19", "Since covid 19, and COVID-19.", {"covid 19", "COVID-19"}),
        ("vitamin B12", "Take Vitamin B12 or vitamin B6.", {"Vitamin B12"}),
        ("Crohn's disease", "She has Crohn’s disease.", {"Crohn’s disease"}),
        ("sign contract", "They signed the contracts.", {"signed the contracts"}),
        ("mouse", "Three mice and a mousetrap.", {"mice"}),
        ("ice cream", "On the ice. Cream is good.", set()),
        ("-5", "At 5, 1-5 or -5, and (−5).", {"-5", "−5"}),
        ("1.5 ml", "Give 1/5 ml, 1 5 ml or 1.5 ml.", {"1.5 ml"}),
        ("type A-", "Type A+, type A-list or type A- blood.", {"type A-"}),
        ("it", "Is it?", set()),
        ("C++", "C++ is not C.", {"C++"}),
    ],
)
def test_terms_are_found_in_text(term, text, expected):
    lexicon = Knowledge.from_facts([(term, "IsA", "zzz")]).lexicon
    assert {text[start:end] for start, end, _ in find_mentions(text, lexicon).concepts} == expected


@given(GRAPHS, st.data())
def test_paths_between_terms_are_the_shortest(facts, data):
    adjacency = np.zeros((NODE_COUNT, NODE_COUNT))
    for start, _, end in facts:
        adjacency[int(start[1:]), int(end[1:])] = 1
    first, second = data.draw(st.permutations(sorted({name for fact in facts for name in fact[::2]})))[:2]
    distance = shortest_path(adjacency, directed=False)[int(first[1:]), int(second[1:])]
    paths = find_shortest_paths(Knowledge.from_facts(facts), first, second)
    assert (len(paths[0]) if paths else None) == (distance if distance <= 4 else None)
    assert all(fact[:3] in facts for path in paths for fact in path)
