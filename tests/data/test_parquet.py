"""Parquet files as Polars, pandas and `datasets` write them."""

import pandas as pd
import polars as pl
import pytest

from sensegraft import InputError, Question, load_questions
from sensegraft.io import streams, table_limits

COLUMNS = {
    "passage": ["Un café.", None, None],
    "question": ["Where?", "Which?", "Who?"],
    "options": [["here", "there"], ["x", "y", "z"], ["me", "you"]],
    "answer": [1, 0, None],
}
EXPECTED = [
    Question(id=number, **dict(zip(COLUMNS, row, strict=True)))
    for number, row in enumerate(zip(*COLUMNS.values(), strict=True), 1)
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "quiz.parquet"


def test_polars_binary_categorical_and_nan_columns(path):
    pl.DataFrame(COLUMNS).with_columns(
        pl.col("passage").cast(pl.Binary),
        pl.col("question").cast(pl.Categorical),
        pl.col("options").cast(pl.List(pl.Binary)),
        pl.col("answer").cast(pl.Float32).fill_null(float("nan")),
        thumbnail=pl.lit(b"\x89PNG a b c d e f g"),
    ).write_parquet(path)
    assert load_questions(path) == EXPECTED


def test_pandas_index_categorical_and_nan_columns(path):
    pytest.importorskip("pyarrow")
    pd.DataFrame(COLUMNS, index=[2, 0, 1]).astype({"question": "category"}).to_parquet(path)
    assert load_questions(path) == EXPECTED


def test_nested_structs(path):
    choices = [{"label": "A", "text": "x"}, {"label": "B", "text": "y"}]
    pl.DataFrame([{"question": {"stem": "Which?", "choices": choices}, "answerKey": "B"}]).write_parquet(path)
    assert load_questions(path) == [Question(id=1, question="Which?", options=["x", "y"], answer=1)]


def test_binary_text_must_be_utf8(path):
    pl.DataFrame(COLUMNS).with_columns(question=pl.lit(b"\xff")).write_parquet(path)
    with pytest.raises(InputError, match="row 1: the question is binary data"):
        load_questions(path)


@pytest.mark.parametrize("pattern", ["train-0000{}-of-00002.parquet", "part-{}.parquet", "000{}.parquet"])
def test_shards_share_one_key_style_and_one_numbering(tmp_path, pattern):
    frame = pl.DataFrame(COLUMNS).rename({"options": "choices"})
    frame[:1].write_parquet(tmp_path / pattern.format(0))  # alone, its key 1 is ambiguous
    frame[1:].write_parquet(tmp_path / pattern.format(1))
    (tmp_path / "dataset_info.json").write_text('{"features": {}}')
    assert load_questions(tmp_path) == EXPECTED


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [
        (table_limits, "MAX_COLUMN_COUNT", 3, "has 4 columns"),
        (table_limits, "MAX_CELL_COUNT", 11, "at least 12 cells"),
        (streams, "MAX_DECOMPRESSED_BYTES", 20, "decompresses to more than"),
    ],
)
def test_size_limits(path, monkeypatch, module, limit, value, message):
    pl.DataFrame(COLUMNS).write_parquet(path)
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match=message):
        load_questions(path)


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"A": [0.3], "B": [1234.56]}).cast(pl.Float32),
        pl.DataFrame({"options": [[0.3, 1234.56]]}).cast(pl.List(pl.Float32)),
        pl.DataFrame({"options": [[0.3, 1234.56]]}).cast(pl.Array(pl.Float32, 2)),
        pl.DataFrame({"options": [{"A": 0.3, "B": 1234.56}]}).cast(pl.Struct({"A": pl.Float32, "B": pl.Float32})),
    ],
)
def test_float32_options_have_their_shortest_decimal_form(path, frame):
    frame = frame.with_columns(question=pl.lit("How much?"))
    frame.write_parquet(path)
    assert [question.options for question in load_questions([path, frame])] == [["0.3", "1234.56"]] * 2


def test_float32_options_in_pandas_and_numpy():
    frame = pd.DataFrame({"question": ["How much?"], "A": [0.3], "B": [0.7]}).astype({"A": "float32", "B": "Float32"})
    array = frame[["A", "B"]].to_numpy("float32")[0]
    rows = [{"question": "How much?", "options": array}, {"question": "How much?", "A": array[0], "B": array[1]}]
    assert [question.options for question in load_questions([frame, *rows])] == [["0.3", "0.7"]] * 3
