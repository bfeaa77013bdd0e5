"""Generating an assertion dump and concept vectors in ConceptNet 5.7's formats. The defaults are its sizes."""

import json

import numpy as np
import polars as pl
from isal import igzip

from sensegraft.knowledge.relations import PHRASES

LINE_COUNT, ENGLISH_EDGE_COUNT, VECTOR_COUNT, TERM_COUNT = 34_074_917, 3_423_004, 516_782, 1_500_000
CHUNK_LINE_COUNT = 250_000
PHRASE_FRACTION = 0.4
EDGE_METADATA = {
    "dataset": "/d/wiktionary/en",
    "license": "cc:by-sa/4.0",
    "sources": [{"contributor": "/s/resource/wiktionary/en", "process": "/s/process/wikiparsec/2"}],
    "weight": 1.0,
}


def generate_terms(rng, term_count=TERM_COUNT):
    syllables = pl.Series([consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"])
    first, second, third, fourth = (syllables.gather(rng.integers(len(syllables), size=term_count)) for _ in range(4))
    return first + second + pl.Series(np.where(rng.random(term_count) < PHRASE_FRACTION, "_", "")) + third + fourth


def write_dump(path, terms, rng, line_count=LINE_COUNT):
    relations = pl.Series([f"/r/{name.title()}" for name in PHRASES])
    with igzip.open(path, "wb", compresslevel=1) as stream:
        for start in range(0, line_count, CHUNK_LINE_COUNT):
            indices = np.arange(start, min(start + CHUNK_LINE_COUNT, line_count))
            is_english = (indices + 1) * ENGLISH_EDGE_COUNT // LINE_COUNT > indices * ENGLISH_EDGE_COUNT // LINE_COUNT
            language = pl.Series(["/c/fr/", "/c/en/"]).gather(is_english.astype(int))
            # Subjects are uniform, and objects are skewed towards a few high-degree concepts.
            subject = language + terms.gather(rng.integers(len(terms), size=len(indices))) + "/n"
            object_ = "/c/en/" + terms.gather((len(terms) * rng.random(len(indices)) ** 4).astype(int))
            relation = relations.gather(rng.integers(len(relations), size=len(indices)))
            edge = "/a/[" + relation + "/," + subject + "/," + object_ + "/]"
            lines = pl.DataFrame({"edge": edge, "relation": relation, "subject": subject, "object": object_})
            lines = lines.with_columns(metadata=pl.lit(json.dumps(EDGE_METADATA)))
            stream.write(lines.write_csv(separator="\t", include_header=False, quote_style="never").encode())


def write_vectors(path, terms, rng):
    terms = terms[:VECTOR_COUNT]
    rows = [" ".join(f"{value:.4f}" for value in row) for row in rng.normal(scale=0.06, size=(4096, 300))]
    with igzip.open(path, "wt", compresslevel=1) as stream:
        stream.write(f"{len(terms)} 300\n")
        stream.writelines(f"{term} {rows[index % len(rows)]}\n" for index, term in enumerate(terms))
