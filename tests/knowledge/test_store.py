"""Building, saving and loading knowledge and its vectors."""

import gzip
import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegraft import InputError, Knowledge
from sensegraft.knowledge import conceptnet, ppmi, store

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPECTED_FACTS = {("ice_cream", "MadeOf", "milk"), ("café", "MadeOf", "brick"), ("ice_cream", "IsA", "food")}
TITLED_CSV = "Facts\nObject;Subject;Relation\nmilk;ice_cream;MadeOf\nbrick;Café;made of\nfood;ice cream;IsA"
TRIPLES = "Ice Cream\tMadeOf\tmilk\ncafé\tMadeOf\tbrick\n/c/en/ice_cream/n\t/r/IsA\tfood\t2\n"


def get_fact_set(knowledge):
    return {(fact.subject, fact.relation, fact.object) for fact in knowledge.iter_facts()}


def get_vector(knowledge, name):
    return knowledge.vectors[knowledge.lexicon.find_concept(name)].astype(float)


def format_assertion(relation, start, end, weight=1.0):
    details = json.dumps({"dataset": "x", "weight": weight})
    return f"/a/[{relation}/,{start}/,{end}/]\t{relation}\t{start}\t{end}\t{details}\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("native.tsv", TRIPLES.encode()),
        ("packed.tsv.gz", gzip.compress(TRIPLES.encode())),
        ("notepad.txt", TRIPLES.replace("\n", "\r\n\r\n").encode("utf-16")),
        (
            "titled.csv",
            TITLED_CSV.encode("cp1252"),
        ),
        ("wide.csv", "Thing,MadeOf,IsA\nice cream,milk,food\ncafé,brick,\n".encode()),
    ],
)
def test_file_formats_give_equal_facts(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert get_fact_set(Knowledge.load(tmp_path / name)) == EXPECTED_FACTS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("aspirin\ttreats\tpain, fever, colds, flu\n", {("aspirin", "treats", "pain_fever_colds_flu")}),
        ("Drug,Class,Maker\naspirin,NSAID,n/a\n", {("aspirin", "Class", "nsaid")}),
        ("animal,eats,food\ncow,has,horns\0\n", {("animal", "eats", "food"), ("cow", "has", "horns")}),
    ],
)
def test_triples_and_wide_tables_are_distinguished(tmp_path, content, expected):
    (tmp_path / "facts.txt").write_text(content)
    assert get_fact_set(Knowledge.load(tmp_path / "facts.txt")) == expected


def test_fact_sheet_of_a_workbook_is_selected(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["question", "A", "B"])
    sheet = book.create_sheet("Facts")
    for line in TRIPLES.splitlines():
        sheet.append(line.split("\t"))
    book.save(tmp_path / "book.xlsx")
    assert (
        get_fact_set(Knowledge.load(tmp_path / "book.xlsx"))
        == get_fact_set(Knowledge.load(f"{tmp_path}/book.xlsx#Facts"))
        == EXPECTED_FACTS
    )


def test_the_dump_gives_english_edges_with_weights_and_merges_with_a_file(tmp_path):
    lines = [
        format_assertion("/r/RelatedTo", "/c/en/bank/n/wn/group", "/c/en/money", 2.5),
        format_assertion("/r/Synonym", "/c/fr/banque", "/c/en/bank"),
        format_assertion("/r/ExternalURL", "/c/en/bank", "http://example.org/c/en/bank"),
    ]
    (tmp_path / "assertions.csv.gz").write_bytes(gzip.compress("".join(lines).encode()))
    (tmp_path / "user.tsv").write_text(TRIPLES, encoding="utf-8")
    Knowledge.build([tmp_path / "assertions.csv.gz", tmp_path / "user.tsv"], out=tmp_path / "built")
    knowledge = Knowledge.load(tmp_path / "built")
    assert get_fact_set(knowledge) == EXPECTED_FACTS | {("bank", "RelatedTo", "money")}
    assert ("bank", "RelatedTo", "money", 2.5) in knowledge.get_triples(knowledge.graph.get_forward_edges())
    assert "CC BY-SA" in knowledge.license


def test_data_frames_directories_and_files_merge(tmp_path):
    wide = pd.DataFrame({"subject": ["ice cream", "café"], "MadeOf": ["milk", "brick"], "IsA": ["food", None]})
    Knowledge.load(wide).save(tmp_path / "built")
    (tmp_path / "more.csv").write_text('cat,eats,"fish; mice"')
    merged = Knowledge.build([tmp_path / "built", tmp_path / "more.csv"])
    assert get_fact_set(merged) == EXPECTED_FACTS | {("cat", "eats", "fish"), ("cat", "eats", "mice")}
    for invalid_source in (("cat", "eats", "fish"), [("cat", "eats")], False):
        with pytest.raises(InputError, match="is not a fact"):
            Knowledge.load(invalid_source)


def test_edit_with_equal_size_and_mtime_invalidates_the_cache(tmp_path):
    path = tmp_path / "facts.tsv"
    for food in ("fish", "mice"):
        path.write_text(f"cat\teats\t{food}\n")
        os.utime(path, (0, 0))
        assert get_fact_set(Knowledge.load(path)) == {("cat", "eats", food)}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", b"", "no facts"),
        ("a.csv", b"x,colour,red\ny,size,big\nz,maker,acme", "a fact, or the header"),
        ("a.tsv", b"cat\teats\tfish\ndog\teats\tmeat\ndog eats bones\n", "row 3 .* lacks a subject"),
        ("a.tsv", b"cat\teats\tfish\ndog\teats\tmeat\theavy\n", "row 2 has the weight 'heavy'"),
        ("a.tsv.gz", b"<!doctype html>", "is not a valid .gz file"),
        (
            "a.csv.gz",
            gzip.compress(format_assertion("/r/IsA", "/c/en/a", "/c/en/b").encode() * 99)[:-20],
            "is truncated",
        ),
    ],
)
def test_invalid_source_creates_no_output(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Knowledge.build(tmp_path / name, out=tmp_path / "built")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_corrupt_and_newer_directories_are_refused(tmp_path):
    Knowledge.from_facts(EXPECTED_FACTS).save(tmp_path / "built")
    pairs = tmp_path / "built" / "pairs.npy"
    pairs.write_bytes(pairs.read_bytes()[:-8])
    with pytest.raises(InputError, match="corrupt"):
        Knowledge.load(tmp_path / "built")
    (tmp_path / "built" / "knowledge.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer sensegraft"):
        Knowledge.load(tmp_path / "built")


def test_published_vectors_in_text_and_hdf5(tmp_path):
    knowledge = Knowledge.from_facts([("covid 19", "IsA", "virus"), ("flu", "IsA", "virus")])
    (tmp_path / "vectors.txt").write_text("3 2\n/c/fr/virus 1 0\n/c/en/virus 3 4\n/c/en/covid_## 0 -2\n")
    with h5py.File(tmp_path / "vectors.h5", "w") as file:
        file["mat/axis1"], file["mat/block0_values"] = ([b"virus", b"covid_##"], np.array([[3, 4], [0, -2]], np.int8))
    for name in ("vectors.txt", "vectors.h5"):
        built = knowledge.with_vectors(tmp_path / name)
        np.testing.assert_allclose(
            [get_vector(built, term) for term in ("virus", "covid_19", "flu")], [[0.6, 0.8], [0, -1], [0, 0]], atol=1e-3
        )


def test_ppmi_vectors_of_neighbors_are_similar_and_none_is_zero():
    facts = [(f"{kind}{number}", "IsA", kind) for kind in ("bird", "tool") for number in range(5)]
    knowledge = Knowledge.from_facts([*facts, ("bird0", "Antonym", "tool0")]).with_vectors("ppmi")
    np.testing.assert_allclose(np.linalg.norm(knowledge.vectors.astype(float), axis=1), 1, atol=1e-2)
    assert get_vector(knowledge, "bird0") @ get_vector(knowledge, "bird") > 0.1
    assert get_vector(knowledge, "bird0") @ get_vector(knowledge, "tool0") == pytest.approx(0, abs=1e-2)


def test_random_vector_depends_only_on_the_name():
    small, large = (
        Knowledge.from_facts(facts).with_vectors("random") for facts in ([("milk", "IsA", "drink")], EXPECTED_FACTS)
    )
    np.testing.assert_array_equal(get_vector(small, "milk"), get_vector(large, "milk"))


WORDS = st.sampled_from(["cat", "ice_cream", "b12", "café", "nan", "none", "007"])


@given(
    st.lists(
        st.tuples(WORDS, st.sampled_from(["IsA", "treats", "lives in"]), WORDS).filter(lambda fact: fact[0] != fact[2]),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_triples_round_trip_through_a_file(tmp_path_factory, facts, delimiter, has_header):
    path = tmp_path_factory.mktemp("facts") / "facts.csv"
    rows = [("subject", "relation", "object")] * has_header + facts
    path.write_text("\n".join(map(delimiter.join, rows)), encoding="utf-8")
    assert get_fact_set(Knowledge.build(path)) == set(facts)


def test_published_dump_sample_builds(data):
    formats = data / "conceptnet" / "formats"
    [dump] = formats.glob("*assertions*")
    knowledge = Knowledge.build(dump)
    rows = [line.split("\t") for line in dump.read_text("utf-8").splitlines() if line.count("\t/c/en/") == 2]
    edges = {(start.split("/")[3], relation, end.split("/")[3]) for _, relation, start, end, _ in rows}
    assert len(knowledge) == sum(start != end for start, _, end in edges)


def test_ppmi_prunes_low_degree_concepts_of_a_large_graph():
    leaf_count = ppmi.MAX_UNPRUNED_NODE_COUNT // 8 + 1
    cores = {kind: [f"{kind}{index}" for index in range(4)] for kind in ("bird", "tool")}
    facts = [(first, "RelatedTo", second) for core in cores.values() for first in core for second in core]
    facts += [
        (f"{name}x{index}", "IsA", name) for core in cores.values() for name in core for index in range(leaf_count)
    ]
    knowledge = Knowledge.from_facts([*facts, ("island", "RelatedTo", "islet")]).with_vectors("ppmi")
    assert knowledge.graph.node_count > ppmi.MAX_UNPRUNED_NODE_COUNT
    assert np.flatnonzero(knowledge.vectors.any(axis=0)).tolist() == list(range(8))  # the rank of the pruned matrix
    assert get_vector(knowledge, "bird0x7") @ get_vector(knowledge, "bird0") == pytest.approx(1, abs=1e-2)
    assert get_vector(knowledge, "bird0x7") @ get_vector(knowledge, "tool0") == pytest.approx(0, abs=1e-2)
    assert not get_vector(knowledge, "island").any()


def test_iter_facts_yields_each_fact_once_across_chunks(monkeypatch):
    monkeypatch.setattr(store, "EDGE_CHUNK_SIZE", 3)
    facts = [(f"item{index}", "IsA", f"kind{index % 3}", index + 0.5) for index in range(10)]
    facts.append(("kind0", "IsA", "item0", 1.0))
    iterated = Knowledge.from_facts([*facts, facts[0]]).iter_facts()
    assert sorted((fact.subject, fact.relation, fact.object, fact.weight) for fact in iterated) == sorted(facts)


def test_build_accepts_knowledge_objects(tmp_path):
    (tmp_path / "first.tsv").write_text(TRIPLES, encoding="utf-8")
    merged = Knowledge.build(
        [Knowledge.load(tmp_path / "first.tsv"), Knowledge.from_facts([("cat", "costs", "$5", 3)])]
    )
    assert get_fact_set(merged) == EXPECTED_FACTS | {("cat", "costs", "$_5")}
    assert sorted(fact.weight for fact in merged.iter_facts()) == [1, 1, 2, 3]
    assert merged.sources == ["first.tsv"]


def test_columns_and_encoding_are_part_of_the_cache_key(tmp_path):
    path = tmp_path / "facts.csv"
    path.write_bytes(b"subject,relation,object\ncaf\xe9,serves,tea\n")
    assert get_fact_set(Knowledge.load(path, encoding="cp1252")) == {("café", "serves", "tea")}
    assert get_fact_set(Knowledge.load(path, encoding="mac-roman")) == {("cafè", "serves", "tea")}
    reversed_columns = {"subject": "object", "object": "subject"}
    assert get_fact_set(Knowledge.load(path, encoding="cp1252", columns=reversed_columns)) == {
        ("tea", "serves", "café")
    }


def test_fingerprint_of_a_symbol_free_graph_equals_the_released_one():
    facts = [
        ("Ice Cream", "MadeOf", "milk", 2),
        ("C++", "IsA", "language"),
        ("type A-", "is a", "blood group"),
        ("-5", "is below", "1.5"),
        ("Crohn’s disease", "affects", "the US"),
        ("Wick & Taper", "makes", "lamps"),
    ]
    assert Knowledge.from_facts(facts).fingerprint == "f9ce0511af8a556e8d58bf07"
    assert Knowledge.load(FIXTURES / "knowledge-format-1").fingerprint == "80e90acd01a0e8d925414a9a"


def test_other_arrays_in_the_directory_are_ignored(tmp_path):
    Knowledge.from_facts(EXPECTED_FACTS).save(tmp_path / "built")
    np.save(tmp_path / "built" / "scores.npy", np.zeros(3))
    (tmp_path / "built" / "vectors.npy").write_text("not an array")
    assert get_fact_set(Knowledge.load(tmp_path / "built")) == EXPECTED_FACTS


@pytest.fixture
def maps_at_rename(monkeypatch):
    """For each renamed directory, this process's memory maps of files in it at that moment."""
    if not Path("/proc/self/maps").exists():
        pytest.skip("requires /proc/self/maps")
    records = []

    def patch_function(name):
        original = getattr(os, name)

        def record_maps(source, *arguments, **keywords):
            if "built" in Path(source).parts:
                records.append(list_memory_maps(source))
            return original(source, *arguments, **keywords)

        monkeypatch.setattr(os, name, record_maps)

    patch_function("rename")
    patch_function("replace")
    return records


def list_memory_maps(path):
    return [line for line in Path("/proc/self/maps").read_text().splitlines() if str(path) in line]


@pytest.mark.parametrize("operation", ["save", "save_copy", "build"])
def test_memory_maps_are_released_before_their_directory_is_replaced(tmp_path, maps_at_rename, operation):
    directory = tmp_path / "built"
    Knowledge.from_facts(EXPECTED_FACTS).with_vectors("random").save(directory)
    (tmp_path / "more.tsv").write_text("cat\teats\tfish\n")
    loaded = Knowledge.load(directory)
    vector = get_vector(loaded, "milk")
    assert list_memory_maps(directory)
    if operation == "build":
        Knowledge.build([directory, tmp_path / "more.tsv"], out=directory, overwrite=True)
    else:
        (loaded if operation == "save" else loaded.shuffle_objects(0)).save(directory, overwrite=True)
    assert maps_at_rename
    assert not any(maps_at_rename)
    assert get_fact_set(loaded) == EXPECTED_FACTS
    np.testing.assert_array_equal(get_vector(loaded, "milk"), vector)


@pytest.mark.usefixtures("maps_at_rename")
def test_release_memory_maps_affects_only_the_given_directory(tmp_path):
    directories = [tmp_path / "reader" / "knowledge", tmp_path / "other"]
    loaded = [Knowledge.load(shutil.copytree(FIXTURES / "format-1" / "knowledge", path)) for path in directories]
    Knowledge.release_memory_maps(tmp_path / "reader")
    assert [bool(list_memory_maps(path)) for path in directories] == [False, True]
    assert loaded[0].fingerprint == loaded[1].fingerprint


def test_only_built_knowledge_shadows_a_published_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SENSEGRAFT_CACHE", str(tmp_path / "cache"))
    for name, content in (
        ("conceptnet", format_assertion("/r/IsA", "/c/en/cat", "/c/en/pet")),
        ("numberbatch", "cat 0 1"),
    ):
        Path(name).mkdir()
        Path(f"{name}.txt").write_text(content)
    monkeypatch.setattr(conceptnet, "fetch_file", lambda name: tmp_path / f"{name}.txt")
    for knowledge in (Knowledge.load("conceptnet"), Knowledge.build(["conceptnet"], vectors="numberbatch")):
        assert get_fact_set(knowledge) == {("cat", "IsA", "pet")}
        assert get_vector(knowledge, "cat").tolist() == [0, 1]
    for open_knowledge in (Knowledge.load, Knowledge.build):
        with pytest.raises(InputError, match="is not built knowledge"):
            open_knowledge("./conceptnet")
    Knowledge.from_facts(EXPECTED_FACTS).save("conceptnet")
    assert get_fact_set(Knowledge.load("conceptnet")) == get_fact_set(Knowledge.build("conceptnet")) == EXPECTED_FACTS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("facts.tsv", TRIPLES),
        ("facts.nt", "<a:cat> <a:eats> <a:fish> ."),
        ("dump.csv", format_assertion("/r/IsA", "/c/en/cat", "/c/en/pet")),
    ],
)
def test_part_of_a_file_that_is_not_a_workbook_is_refused(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=r"is not a workbook.*Remove '#train'"):
        Knowledge.load(f"{tmp_path / name}#train")
