"""The polarity of a relation, and its wording in a sentence."""

from functools import lru_cache

from sensegraft.knowledge.normalization import get_relation_key, split_relation_words

PHRASES = {
    "antonym": "is the opposite of",
    "atlocation": "is found at",
    "capableof": "can",
    "causes": "causes",
    "causesdesire": "makes you want to",
    "createdby": "is created by",
    "definedas": "is defined as",
    "derivedfrom": "is derived from",
    "desires": "wants",
    "distinctfrom": "is not",
    "entails": "entails",
    "etymologicallyderivedfrom": "comes from the word",
    "etymologicallyrelatedto": "shares its origin with",
    "formof": "is a form of",
    "hasa": "has",
    "hascontext": "is a term in",
    "hasfirstsubevent": "begins with",
    "haslastsubevent": "ends with",
    "hasprerequisite": "requires",
    "hasproperty": "is",
    "hassubevent": "involves",
    "instanceof": "is an instance of",
    "isa": "is a",
    "locatednear": "is near",
    "madeof": "is made of",
    "mannerof": "is a way to",
    "motivatedbygoal": "is done in order to",
    "notcapableof": "cannot",
    "notdesires": "does not want",
    "nothasproperty": "is not",
    "notusedfor": "is not used for",
    "partof": "is part of",
    "receivesaction": "can be",
    "relatedto": "is related to",
    "similarto": "is similar to",
    "symbolof": "is a symbol of",
    "synonym": "means",
    "usedfor": "is used for",
}


def is_negative(relation: str) -> bool:
    words = split_relation_words(relation)
    return "not" in words or "cannot" in words or get_relation_key(relation) in ("antonym", "distinctfrom")


@lru_cache(maxsize=4096)
def verbalize_relation(relation: str) -> str:
    return PHRASES.get(get_relation_key(relation)) or " ".join(split_relation_words(relation)) or relation
