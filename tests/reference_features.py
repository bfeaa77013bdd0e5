"""Each fusion's inputs, derived by brute force from a tiny graph. It calls none of sensegraft's preprocessing."""

import re
from collections import Counter
from itertools import product

import torch
from reference_layouts import OPTION, PASSAGE, QUESTION
from reference_retrieval import count_degree, find_paths, score_path, search_hops

from sensegraft import Question

# There are parallel facts, phrases, weights on both sides of 2, degrees on both sides of 4, and two-hop paths.
FACTS = [
    ("cow", "AtLocation", "farm", 2.0),
    ("farm", "HasA", "cow", 0.9),
    ("cow", "HasA", "milk", 1.9),
    ("cow", "CapableOf", "eat grass", 1.2),
    ("grass", "AtLocation", "farm", 1.1),
    ("milk", "AtLocation", "farm", 0.5),
    ("ice cream", "MadeOf", "milk", 3.0),
    ("cream", "MadeOf", "milk", 1.3),
    ("cash", "IsA", "money", 1.4),
    ("money", "AtLocation", "bank", 2.5),
    ("cheque", "AtLocation", "bank", 1.5),
    ("cheque", "AtLocation", "wallet", 0.8),
    ("coin", "AtLocation", "wallet", 0.7),
    ("coin", "IsA", "metal", 0.6),
]
QUESTIONS = [
    Question(
        passage="Cows eat grass. Milk and ice cream, a cheque.",
        question="Where is the cow and the money?",
        options=["the farm", "a bank and a cow", "coin"],
    ),
    Question(
        passage="Cows eat grass. Milk and ice cream, a cheque.",
        question="What is at the farm?",
        options=["ice cream", "sea"],
    ),
    Question(question="Where is cash, milk and a cheque?", options=["money", "cream and ice cream", "a coin", "milk"]),
]
STOP_WORDS = {"a", "and", "at", "is", "the", "what", "where"}
LEMMAS = {"cows": "cow"}
RELATION_PHRASES = {
    "AtLocation": "is found at",
    "HasA": "has",
    "CapableOf": "can",
    "MadeOf": "is made of",
    "IsA": "is a",
}
CONCEPTS = sorted({concept for fact in FACTS for concept in (fact[0], fact[2])})

# The feature ids that saved readers depend on.
SAME_LEMMA, ONE_HOP, TWO_HOP, HIGH_WEIGHT, QUERY_IS_WHOLE_PART, KEY_IS_WHOLE_PART, KEY_IS_PHRASE = range(7)
FIRST_QUERY_DEGREE, FIRST_KEY_DEGREE, FIRST_RELATION = 7, 12, 17


def find_content_words(text):
    """Return (lemma, character span) for each word that is not a stop word."""
    words = ((match[0].lower(), match.span()) for match in re.finditer(r"\w+", text))
    return [(LEMMAS.get(word, word), span) for word, span in words if word not in STOP_WORDS]


def find_mentions(text):
    """Return (concept, character span) for each mention."""
    return [(name, match.span()) for name in CONCEPTS for match in re.finditer(rf"(?i)\b{name}s?\b", text)]


def find_concepts(*texts):
    return {concept for text in texts for concept, _ in find_mentions(text)}


def find_token_concepts(token):
    return {concept for concept, span in find_mentions(token.text) if token.overlaps(span)}


def list_unmasked_concepts(sequence, question, layout, hops=2, directed=False):
    """Return, for each token, its concepts that pass the mask of Algorithm 1."""
    if hops == "global":
        return [find_token_concepts(token) for token in sequence.tokens]
    unmasked = [set() for _ in sequence.tokens]
    for option in sequence.pooled_indices:
        parts = (find_concepts(text) for text in (question.options[option], question.question, question.passage))
        masks = dict(zip((OPTION, QUESTION, PASSAGE), search_hops(FACTS, *parts, hops, directed), strict=True))
        if layout == "shared":
            del masks[PASSAGE]
        for part, mask in masks.items():
            for index in sequence.find_part_indices(part, option):
                unmasked[index] |= find_token_concepts(sequence.tokens[index]) & mask
    return unmasked


def compute_link_features(sequence, question, relations, directed=False):
    """Return (queries, keys, link features), with 1 where a visible pair of tokens has a feature."""
    options = find_concepts(*(question.options[option] for option in sequence.pooled_indices))
    context = find_concepts(question.passage, question.question)
    paths = find_paths(FACTS, options | find_concepts(question.question), context, options, directed)
    tokens = sequence.tokens
    concepts = [find_token_concepts(token) for token in tokens]
    lemmas = [{lemma for lemma, span in find_content_words(token.text) if token.overlaps(span)} for token in tokens]
    features = torch.zeros(len(tokens), len(tokens), FIRST_RELATION + 2 * len(relations))
    for (query_index, query), (key_index, key) in product(enumerate(tokens), repeat=2):
        if not lemmas[query_index] or not lemmas[key_index] or query.part == key.part:
            continue
        feature_ids = [SAME_LEMMA] if lemmas[query_index] & lemmas[key_index] else []
        for path in paths:
            # A path runs from the later part to the earlier one.
            ends = (path.source, path.target) if query.part > key.part else (path.target, path.source)
            if ends[0] in concepts[query_index] and ends[1] in concepts[key_index]:
                feature_ids += [TWO_HOP] if path.middle else list_edge_features(path, *ends, query, key, relations)
        features[query_index, key_index, feature_ids] = 1
    return features * (sequence.weights > 0)[..., None]


def list_edge_features(path, query_concept, key_concept, query, key, relations):
    [(subject, relation, _, weight)] = path.facts
    query_bin, key_bin = (
        sum(count_degree(FACTS, concept) >= boundary for boundary in (4, 16, 64, 256))
        for concept in (query_concept, key_concept)
    )
    conditions = {
        ONE_HOP: True,
        HIGH_WEIGHT: weight >= 2,
        QUERY_IS_WHOLE_PART: len(query_concept.split()) == len(find_content_words(query.text)),
        KEY_IS_WHOLE_PART: len(key_concept.split()) == len(find_content_words(key.text)),
        KEY_IS_PHRASE: " " in key_concept,
        FIRST_QUERY_DEGREE + query_bin: True,
        FIRST_KEY_DEGREE + key_bin: True,
        FIRST_RELATION + 2 * relations.index(relation) + (query_concept != subject): True,
    }
    return [feature for feature, holds in conditions.items() if holds]


def select_fact_sentences(question, option, directed=False):
    """Return the text of the facts for the option with the text `option`. They must fit the token limit."""
    sources, question_concepts = find_concepts(option), find_concepts(question.question)
    targets = find_concepts(question.passage) | question_concepts
    paths = [path for path in find_paths(FACTS, sources, targets, sources, directed) if path.target not in sources]
    paths.sort(key=lambda path: -score_path(FACTS, path) * (2 if path.target in question_concepts else 1))
    one_hop_paths = [path for path in paths if path.middle is None]
    # The best fact about each target precedes the second best about any.
    target_counts, ranks = Counter(), {}
    for path in one_hop_paths:
        ranks[path] = target_counts[path.target]
        target_counts[path.target] += 1
    selected = sorted(one_hop_paths, key=ranks.get)[:3] or paths[:1]

    def spell_concept(concept):
        texts = (question.question, question.passage, option)
        mentions = (re.search(rf"(?i)\b{concept}s?\b", text) for text in texts)
        return next((match[0] for match in mentions if match and match[0].lower() == concept), concept)

    return " ".join(
        f"{spell_concept(subject)} {RELATION_PHRASES[relation]} {spell_concept(object_)}."
        for path in selected
        for subject, relation, object_, _ in reversed(path.facts)
    )
