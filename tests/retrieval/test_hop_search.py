"""The paper's Algorithm 1."""

from hypothesis import given
from hypothesis import strategies as st

from sensegraft import Knowledge
from sensegraft.knowledge.entity_linking import find_mentions
from sensegraft.retrieval.graph_view import GraphView
from sensegraft.retrieval.hop_search import search_hops

NODES = st.sampled_from([f"n{index}" for index in range(12)])
GRAPHS = st.lists(
    st.tuples(NODES, st.sampled_from(["IsA", "PartOf"]), NODES).filter(lambda fact: fact[0] != fact[2]),
    min_size=1,
    max_size=25,
)


def search_names(view, texts, hops):
    """Return the names of the first hop's sources, of its targets, and of the targets of all hops."""
    lexicon = view.knowledge.lexicon
    option, question, passage = (find_mentions(text, lexicon).unique_concepts for text in texts)
    result = search_hops(view, option=option, question=question, passage=passage, hops=hops)
    return tuple(
        {lexicon.get_name(concept) for concept in concepts}
        for concepts in (result.option_concepts, result.first_hop_concepts, result.edge_paths)
    )


def test_hop_search_reproduces_figure_3():
    pairs = "bank money, cash bank, dollars bank, exchange dollars, sign_contract money, passport travel, shop buy"
    knowledge = Knowledge.from_facts((start, "RelatedTo", end) for start, end in map(str.split, pairs.split(",")))
    passage = "Cash these? Your passport, and sign the contract. The money is in dollars, at this exchange rate."
    texts, first_hop = ("At a bank.", "Where are they?", passage), {"cash", "money", "dollars"}
    assert search_names(GraphView(knowledge), texts, 1) == ({"bank"}, first_hop, first_hop)
    assert search_names(GraphView(knowledge), texts, 2)[2] == first_hop | {"exchange", "sign_contract"}
    assert search_names(GraphView(knowledge, directed=True), texts, 2)[2] == {"money"}


@given(GRAPHS, st.tuples(*[st.sets(NODES)] * 3), st.integers(1, 4), st.booleans(), st.sampled_from([(), ("IsA",)]))
def test_hop_search_equals_brute_force(facts, parts, hops, directed, dropped_relations):
    option, question, passage = parts
    edges = {(start, end) for start, relation, end in facts if relation not in dropped_relations}
    edges |= set() if directed else {(end, start) for start, end in edges}
    first_edges = {(start, end) for start, end in edges if start in option and end in question | passage}
    reached = {end for _, end in first_edges}
    for _ in range(hops - 1):
        reached |= {end for start, end in edges if start in reached and end in passage}

    view = GraphView(Knowledge.from_facts(facts).select_relations(drop=dropped_relations), directed)
    expected = {start for start, _ in first_edges}, {end for _, end in first_edges}, reached
    assert search_names(view, [", ".join(sorted(part)) for part in parts], hops) == expected
