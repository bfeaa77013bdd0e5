"""Rows that lack the key or the passage that other rows have."""

import pytest

from sensegraft import InputError, load_questions


def load_last_row(directory, key, row):
    path = directory / "quiz.csv"
    path.write_text(f"question,A,B,C,D,answer,topic\nWhich?,oak,elm,ash,fir,{key},trees\n{row}\n")
    return load_questions(path)[-1]


@pytest.mark.parametrize(
    ("key", "row"),
    [
        ("D", "Wet?,yes,no,B"),
        ("D", "Wet?,yes,no,maybe,C"),
        ("D", "Wet?,yes,no,B,,,"),
        ("D", "Wet?,yes,no,B,water"),
        ("4", "Sum?,10,20,2"),
        ("fir", "Wet?,yes,no,no"),
        ("fir", "Wet?,yes,no,B"),
    ],
)
def test_a_key_in_an_option_column_is_rejected(tmp_path, key, row):
    with pytest.raises(InputError, match="row 3: the row ends before the column 'answer'"):
        load_last_row(tmp_path, key, row)


@pytest.mark.parametrize(
    ("key", "row", "option_count", "answer"),
    [
        ("D", "Wet?,yes,no,,,B", 2, 1),
        ("D", "Wet?,yes,no,maybe", 3, None),
        ("D", "Sum?,3,2,1", 3, None),
        ("D", "Article?,the,an,a", 3, None),
        ("D", "Vitamin?,iron,zinc,A,,-1", 3, None),
        ("D", "Blood type?,O,AB,B,A,,", 4, None),
        ("", "Vitamin?,iron,zinc,A", 3, None),
    ],
)
def test_a_row_may_omit_trailing_empty_cells(tmp_path, key, row, option_count, answer):
    question = load_last_row(tmp_path, key, row)
    assert (len(question.options), question.answer) == (option_count, answer)


@pytest.mark.parametrize(
    ("passages", "warning_count"), [(["Ann left.", "", "Bo came.", ""], 1), (["", "Ann left.", ""], 0), (["", ""], 0)]
)
def test_a_passage_on_only_its_first_row_gives_one_warning(caplog, passages, warning_count):
    load_questions([{"passage": text, "question": "Who?", "options": ["Ann", "Bo"]} for text in passages])
    assert len(caplog.records) == caplog.text.count("row 2: the row has no passage") == warning_count


def test_an_omitted_passage_field_gives_no_warning(caplog):
    row = {"question": "Who?", "options": ["Ann", "Bo"]}
    assert [question.passage for question in load_questions([row | {"passage": "Ann left."}, row])] == ["Ann left.", ""]
    assert not caplog.records
