"""Questions about synthetic entities, which only a graph can answer. No name occurs in two questions."""

import random

from sensegraft import Knowledge, Question

RELATIONS = ("eats", "fears", "owns")
WORDS = ("eat", "fear", "own", "eats", "fears", "owns", "does", "goes", "with", "here", "it", "comes")
SYLLABLES = tuple(consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou")
VOCABULARY = (*WORDS, *SYLLABLES, *(f"##{syllable}" for syllable in SYLLABLES))


def _generate_names(rng):
    count = len(SYLLABLES)
    for number in rng.sample(range(count**3), 20_000):
        yield "".join(SYLLABLES[number // count**index % count] for index in range(3))


def create_connection_task(question_count, seed=0):
    """Only the correct option has a fact with the passage's entity. The others have facts with other entities."""
    rng = random.Random(seed)
    names, questions, facts = _generate_names(rng), [], []
    for _ in range(question_count):
        entity, options, label = next(names), [next(names) for _ in RELATIONS], rng.randrange(3)
        facts += [(entity if index == label else next(names), "goes with", name) for index, name in enumerate(options)]
        questions.append(
            Question(passage=f"Here comes {entity}.", question="What goes with it?", options=options, answer=label)
        )
    return questions, Knowledge.from_facts(facts)


def create_relation_task(question_count, seed=0):
    """Each of the three options has one fact with the passage's entity, and the question names one relation."""
    rng = random.Random(seed)
    names, questions, facts = _generate_names(rng), [], []
    for _ in range(question_count):
        entity, options, label = next(names), [next(names) for _ in RELATIONS], rng.randrange(3)
        relations = rng.sample(RELATIONS, 3)
        facts += [(entity, relation, name) for relation, name in zip(relations, options, strict=True)]
        stem = f"What does it {relations[label][:-1]}?"
        questions.append(Question(passage=f"Here comes {entity}.", question=stem, options=options, answer=label))
    return questions, Knowledge.from_facts(facts)
