"""Equivalent files in each table and JSON format load as the same questions."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegraft import InputError, Question, load_questions

HEADER = ["ID", "Context", "Question", "Option 1", "Option 2", "Option 3", "Correct answer"]
ROWS = [
    ["007", 'She said "café", twice;\nthen left.', "What, then?", "None", "NA", "007", "C"],
    ["q2", "Tea is £2.", "How much?", "£2", "£3", "", "A"],
    ["q3", "", "Which?", "red", "", "blue", "C"],
]
EXPECTED = [
    Question(id="007", passage=ROWS[0][1], question="What, then?", options=["None", "NA", "007"], answer=2),
    Question(id="q2", passage="Tea is £2.", question="How much?", options=["£2", "£3"], answer=0),
    Question(id="q3", question="Which?", options=["red", "blue"], answer=1),
]
DICTS = [dict(zip(HEADER, (cell or None for cell in row), strict=True)) for row in ROWS]


def format_delimited(rows, delimiter=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue()


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_delimiter_encoding_title_and_empty_rows_do_not_affect_the_result(tmp_path, delimiter, encoding):
    rows = [["Quiz, spring term"], [], HEADER, ROWS[0], [""] * 7, *ROWS[1:], []]
    (tmp_path / "quiz.csv").write_bytes(format_delimited(rows, delimiter).encode(encoding))
    assert load_questions(tmp_path / "quiz.csv") == EXPECTED


def test_every_format_loads_the_same_questions(tmp_path):
    lines = "\n".join(map(json.dumps, DICTS))
    (tmp_path / "a.jsonl").write_text(lines)
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    (tmp_path / "c.json").write_text(json.dumps(DICTS, indent=2))
    (tmp_path / "d.json").write_text(json.dumps({"version": 1, "data": DICTS}))
    pl.DataFrame(DICTS).write_parquet(tmp_path / "e.parquet")
    save_workbook(tmp_path / "f.xlsx", Notes=[["About", "this quiz"]], Quiz=[["Title"], HEADER, *ROWS])
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        archive.writestr("quiz/all.jsonl", lines)
        archive.writestr("__MACOSX/quiz/._all.jsonl", "\0")
    for source in (*tmp_path.iterdir(), DICTS, iter(DICTS), pd.DataFrame(DICTS), pl.DataFrame(DICTS)):
        assert load_questions(source) == EXPECTED, source


def test_a_hub_dataset_loads():
    datasets = pytest.importorskip("datasets")
    assert load_questions(datasets.Dataset.from_list(DICTS)) == EXPECTED


def test_option_lists_round_trip_through_pandas_csv(tmp_path):
    frame = pd.DataFrame(
        {"question": ["Whose?", "Which?"], "options": [["it's", 'a "b"'], ["x, y", "z"]], "answer": ["B", "A"]}
    )
    frame.to_csv(tmp_path / "lists.csv")
    frame.assign(options=[pd.Series(options).to_numpy() for options in frame.options]).to_csv(tmp_path / "arrays.csv")
    frame.assign(options=frame.options.map(" | ".join)).to_csv(tmp_path / "delimited.csv")
    for path in tmp_path.iterdir():
        assert [(item.options, item.answer) for item in load_questions(path)] == [
            (["it's", 'a "b"'], 1),
            (["x, y", "z"], 0),
        ]


def test_an_ambiguous_workbook_error_lists_the_sheets(tmp_path):
    save_workbook(tmp_path / "book.xlsx", Train=[HEADER, *ROWS], Test=[HEADER, ROWS[0]])
    with pytest.raises(InputError, match="The sheets are: Train, Test"):
        load_questions(tmp_path / "book.xlsx")
    assert load_questions(f"{tmp_path}/book.xlsx#test") == EXPECTED[:1]


def test_a_merged_passage_belongs_to_each_of_its_rows(tmp_path):
    book = save_workbook(
        tmp_path / "book.xlsx", Quiz=[["passage", "question", "A", "B"], ["Text", "1?", 1, 2.5], [None, "2?", 3, 4]]
    )
    book["Quiz"].merge_cells("A2:A3")
    book.save(tmp_path / "book.xlsx")
    assert [(item.passage, item.options) for item in load_questions(tmp_path / "book.xlsx")] == [
        ("Text", ["1", "2.5"]),
        ("Text", ["3", "4"]),
    ]


def test_unknown_headings_require_a_column_map():
    row = {"Lesetext": "word " * 50, "Frage": "Wer?", "ja": "er", "nein": "sie", "Lösung": "sie"}
    column_map = {"question": "Frage", "options": "ja,nein", "answer": "Lösung"}
    with pytest.raises(InputError, match="--column question="):
        load_questions([row])
    with pytest.raises(InputError, match="is the column 'Lesetext' the passage"):
        load_questions([row], columns=column_map)
    [question] = load_questions([row], columns=column_map | {"passage": "lesetext"})
    assert (question.passage, question.options, question.answer) == (row["Lesetext"], ["er", "sie"], 1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "holds no questions"),
        ("a.csv", b"question,A,B\nWhy, then?,x,y\nOk?,x,y", "row 2 has more cells"),
        ("a.csv", b'question,A,B\nOk?,x,y\n"Why?,x,y\n', "row 3 has a stray or unclosed"),
        ("a.csv", b"question,A,B\nOk?,x,y\nWhy?,x,\n", "row 3: a question needs from 2"),
        ("a.csv", b"question,A,B,B\nOk?,x,y,z\n", "two columns are headed"),
        ("a.jsonl", b'{"question": "a", "options": ["x", "y"]}\n\n{"question": "b", "opt', "line 3 is not valid JSON"),
        ("a.csv", b"question,Option A,Option B,Optoin C\nOk?,x,y,z\n", "'Optoin C' hold one of the options"),
        ("a.csv", b"Pasage,question,A,B\nHi.,Ok?,x,y\n", "is the column 'Pasage' the passage"),
        ("a.csv", b"question,A,B,Anwser\nOk?,x,y,A\n", "is the column 'Anwser' the answer"),
        ("a.csv", b"question,options\nOk?,x; y\nWhy?,x or y\n", "row 3: the options"),
        ("a.json", b'[\n{"question": "a"},\n{"question" "b"}]', "line 3 is not valid JSON"),
        ("a.jsonl", b'{"question": "a"},\n{"question": "b"}', "line 1 .* no comma after it"),
        ("a.json", '{"question": "café"}'.encode("cp1252"), "must be UTF-8"),
        ("a.json", b"[" * 10_000, "nested too deeply"),
        ("a.json", b'{"question": {"0": "Why?"}, "A": {"0": "x"}, "B": {"0": "y"}}', 'orient="records"'),
        ("a.json", b"", "holds no questions"),
        ("a.json", b"[1, 2]", "item 1: '1' is not a question"),
        ("a.jsonl.gz", b"<html>Not found</html>", "is not a valid .gz file"),
        ("a.jsonl.gz", gzip.compress(b"{}" * 999)[:-9], "is truncated"),
        ("a.xlsx", b"question,A,B", "not a readable workbook"),
        ("a.parquet", b"question,A,B", "not a readable Parquet"),
        ("a.zip", b"question,A,B", "is not a valid .zip file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_file_error_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        load_questions(tmp_path / name)
    assert str(caught.value).count(str(tmp_path / name)) == 1


TEXTS = st.text("abc XYZ07,;|\"'\t\né’=#", min_size=1, max_size=20).map(str.strip).filter(bool)


@given(
    st.lists(
        st.tuples(TEXTS, TEXTS, st.lists(TEXTS, min_size=3, max_size=3), st.integers(0, 2)), min_size=1, max_size=6
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_round_trips_through_csv(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("csv") / "quiz.csv"
    table = [
        ["passage", "question", "A", "B", "C", "answer"],
        *([p, q, *options, "ABC"[key]] for p, q, options, key in rows),
    ]
    path.write_text(format_delimited(table, delimiter), encoding="utf-8", newline="")
    assert [
        (item.passage, item.question, item.options, item.answer) for item in load_questions(path, keys="letter")
    ] == rows


def test_encoding_overrides_detection(tmp_path):
    (tmp_path / "quiz.csv").write_bytes("question,A,B\nWhere?,Łódź,Kraków\n".encode("cp1250"))
    assert load_questions(tmp_path / "quiz.csv", encoding="cp1250")[0].options == ["Łódź", "Kraków"]


def test_encoding_does_not_apply_to_json(tmp_path):
    (tmp_path / "quiz.json").write_text('{"question": "Where?", "options": ["café", "zoo"]}', encoding="utf-8-sig")
    assert load_questions(tmp_path / "quiz.json", encoding="cp1250")[0].options == ["café", "zoo"]


def test_a_unicode_line_separator_does_not_end_a_json_line(tmp_path):
    (tmp_path / "quiz.jsonl").write_bytes('{"question": "a\u2028b", "options": ["x", "y"]}\r\n\r\n'.encode() * 2)
    assert [item.question for item in load_questions(tmp_path / "quiz.jsonl")] == ["a\u2028b"] * 2


def test_repeated_unused_headings_keep_their_cells(tmp_path):
    rows = [["question", "A", "B", *["note"] * 500], ["Which?", "x", "y", *range(500)]]
    (tmp_path / "quiz.csv").write_text(format_delimited(rows), newline="")
    assert list(load_questions(tmp_path / "quiz.csv")[0].columns.values()) == list(map(str, rows[1]))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [('["M: Hi.", "W: Hello."]', "M: Hi.\nW: Hello."), ("['Hi.' 'Bye.']", "Hi.\nBye."), ("[1, 2]", "[1, 2]")],
)
def test_a_passage_may_be_a_serialized_list_of_strings(cell, expected):
    assert load_questions([{"dialogue": cell, "question": "Who?", "options": ["M", "W"]}])[0].passage == expected
