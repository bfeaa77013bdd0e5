"""Part-of-speech and entity tags from spaCy: the token attributes of the paper's Table 7."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from sensegraft.errors import InputError, require_extra

SPACY_MODEL = "en_core_web_sm"
_UNIVERSAL_POS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_ONTONOTES_ENTITIES = (
    "CARDINAL DATE EVENT FAC GPE LANGUAGE LAW LOC MONEY NORP ORDINAL ORG PERCENT PERSON PRODUCT QUANTITY TIME "
    "WORK_OF_ART"
)
# Saved readers have an embedding row for each id, so the order is part of the format. 0 means no tag.
TAG_IDS = {
    attribute: {tag: tag_id for tag_id, tag in enumerate(tags.split(), 1)}
    for attribute, tags in (("pos", _UNIVERSAL_POS), ("entity", _ONTONOTES_ENTITIES))
}


@cache
def load_tagger() -> Any:
    require_extra("attributes", "spacy")
    import spacy

    try:
        return spacy.load(SPACY_MODEL, exclude=["parser", "lemmatizer"])
    except OSError:
        raise InputError(
            f"Token attributes need spaCy's English model: python -m spacy download {SPACY_MODEL}"
        ) from None


def tag_words(texts: Sequence[str], attributes: Sequence[str]) -> Iterator[np.ndarray]:
    """Yield, for each text, a row per word: its start, its end, and its tag id for each of `attributes`."""
    for document in load_tagger().pipe(texts):
        rows = [
            [
                word.idx,
                word.idx + len(word),
                *(TAG_IDS[name].get(word.pos_ if name == "pos" else word.ent_type_, 0) for name in attributes),
            ]
            for word in document
            if not word.is_space
        ]
        yield np.array(rows, np.int64).reshape(-1, 2 + len(attributes))
