"""Reading N-Triples and Turtle."""

import gzip
import socket

import pytest

from sensegraft import InputError, Knowledge

TURTLE = """
@prefix : <http://example.org/k/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:Q1 :P1 :Q2 ; a :HandTool ; rdfs:label "Hammer"@de, "claw hammer"@en-GB ; skos:altLabel "mallet" .
:Q1 :motto "hit; repeat", "frappe"@fr ; :isSharp false ; :part [ rdfs:label "handle" ], [ :size 3 ] .
:Q2 rdfs:label "nail" .
:P1 rdfs:label "drives"@en ; a owl:ObjectProperty .
:HandTool a owl:Class ; rdfs:subClassOf <Caf%C3%A9_item> .
"""


def load_facts(path):
    return {(fact.subject, fact.relation, fact.object) for fact in Knowledge.build(path).iter_facts()}


def test_turtle_resources_are_named_by_their_english_labels(tmp_path, caplog):
    (tmp_path / "tools.ttl").write_text(TURTLE, encoding="utf-8-sig", newline="\r\n")
    assert load_facts(tmp_path / "tools.ttl") == {
        ("claw_hammer", "drives", "nail"),
        ("claw_hammer", "IsA", "hand_tool"),
        ("claw_hammer", "Synonym", "mallet"),
        ("claw_hammer", "motto", "hit_repeat"),
        ("claw_hammer", "is not", "sharp"),
        ("claw_hammer", "part", "handle"),
        ("hand_tool", "IsA", "café_item"),
    }
    assert "skipped 2 statements about blank nodes" in caplog.text


def test_gzipped_n_triples_use_local_names(tmp_path):
    statement = b'<http://example.org/saw> <http://example.org/k#usedFor> "cutting \\u0077ood"@en .\n'
    (tmp_path / "tools.nt.gz").write_bytes(gzip.compress(statement))
    assert load_facts(tmp_path / "tools.nt.gz") == {("saw", "usedFor", "cutting_wood")}


def test_iris_are_not_dereferenced(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        base = f"http://127.0.0.1:{server.getsockname()[1]}/"
        imports = f"<tools> <http://www.w3.org/2002/07/owl#imports> <{base}more> ."
        (tmp_path / "tools.ttl").write_text(f"@base <{base}> . {imports} <saw> <cuts> <wood> .")
        assert ("saw", "cuts", "wood") in load_facts(tmp_path / "tools.ttl")
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("content", "message"),
    [("<a:x> <a:y> <a:z> .\n<a:x> <a:y> .\n", "not valid N-Triples.*line 2"), ('<a:x> <a:y> "z"@fr .', "no facts")],
)
def test_invalid_rdf_is_refused(tmp_path, content, message):
    (tmp_path / "tools.nt").write_text(content)
    with pytest.raises(InputError, match=message):
        Knowledge.build(tmp_path / "tools.nt")
