"""Reading facts from N-Triples and Turtle. Resources are named by their labels; no IRI is dereferenced."""

import logging
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from sensegraft.errors import InputError, require_extra
from sensegraft.io.streams import decode_text, get_file_format
from sensegraft.knowledge.fact_cells import convert_boolean_facts
from sensegraft.knowledge.graph import FactRow
from sensegraft.knowledge.normalization import split_camel_case

logger = logging.getLogger(__name__)

RDF_EXTENSIONS = (".nt", ".ttl")

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
LABEL_PREDICATES = (  # in order of preference
    f"{_SKOS}prefLabel",
    f"{_RDFS}label",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://xmlns.com/foaf/0.1/name",
)
RELATION_NAMES = {f"{_RDF}type": "IsA", f"{_RDFS}subClassOf": "IsA", f"{_SKOS}altLabel": "Synonym"}
_SCHEMA_NAMESPACES = (_RDF, _RDFS, _OWL, _SKOS)  # `x a owl:Class` describes the vocabulary, not x
_BOOLEAN_LITERALS = {"true": True, "false": False, "yes": True, "no": False}
_BASE_IRI = "file:///"  # resolves relative IRIs, of which only the local name is used


def read_rdf_facts(filename: str, data: bytes, encoding: str | None) -> list[FactRow]:
    """Return one fact per statement, except labels, non-English literals and statements about unlabeled blank nodes."""
    require_extra("rdf", "pyoxigraph")
    from pyoxigraph import Literal, NamedNode, RdfFormat, parse

    rdf_format = RdfFormat.N_TRIPLES if get_file_format(filename) == ".nt" else RdfFormat.TURTLE
    text = decode_text(data, encoding or "utf-8")
    try:
        statements = [
            (quad.subject, quad.predicate, quad.object)
            for quad in parse(text, rdf_format, base_iri=_BASE_IRI)
            if not isinstance(quad.object, Literal) or (quad.object.language or "en").split("-")[0] == "en"
        ]
    except SyntaxError as error:
        raise InputError(f"this is not valid {rdf_format.name} ({error.msg}). Correct it or export it again.") from None
    labels = _collect_labels(statement for statement in statements if isinstance(statement[2], Literal))

    def get_term(node: Any) -> str | None:
        if isinstance(node, Literal):
            return node.value
        return labels.get(node) or (_get_term_of_iri(node.value) if isinstance(node, NamedNode) else None)

    facts: list[FactRow] = []
    unnamed_count = 0
    for subject, predicate, object_ in statements:
        if isinstance(object_, NamedNode) and object_.value.startswith(_SCHEMA_NAMESPACES):
            continue
        subject_term, object_term = get_term(subject), get_term(object_)
        if subject_term is None or object_term is None:
            unnamed_count += 1
        elif predicate.value not in LABEL_PREDICATES:
            relation = RELATION_NAMES.get(predicate.value) or labels.get(predicate) or _get_local_name(predicate.value)
            facts.append((subject_term, relation, object_term, 1.0))
        elif object_term != subject_term:
            facts.append((subject_term, "Synonym", object_term, 1.0))
    if unnamed_count:
        logger.warning("%s: skipped %d statements about blank nodes that have no label", filename, unnamed_count)
    if not facts:
        raise InputError("there are no facts here: no statement links a named resource to a resource or English text.")
    return convert_boolean_facts(facts, _BOOLEAN_LITERALS)


def _collect_labels(statements: Iterable[tuple[Any, Any, Any]]) -> dict[Any, str]:
    """Select one label per resource: by predicate, then tagged English before untagged, then alphabetically."""
    ranked_labels: dict[Any, tuple[int, bool, str]] = {}
    for subject, predicate, literal in statements:
        if predicate.value in LABEL_PREDICATES and literal.value.strip():
            ranked_label = (LABEL_PREDICATES.index(predicate.value), literal.language is None, literal.value)
            ranked_labels[subject] = min(ranked_labels.get(subject, ranked_label), ranked_label)
    return {subject: label for subject, (_, _, label) in ranked_labels.items()}


def _get_local_name(iri: str) -> str:
    path = iri.rstrip("/#")
    return unquote(re.split("[/#]" if "/" in path else ":", path)[-1])


def _get_term_of_iri(iri: str) -> str:
    """`Tea_urn` and `TeaUrn` are both two words. A name with underscores keeps its case changes: `Old_McDonald`."""
    name = _get_local_name(iri)
    return name if "_" in name else split_camel_case(name)
