import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sensegraft import InputError, Question, load_questions

COLORS = ("red", "green", "blue")


def load_answers(written_keys, options=COLORS, **settings):
    rows = [{"question": "Which?", **dict(zip("ABC", options, strict=True)), "key": key} for key in written_keys]
    return [question.answer for question in load_questions(rows, **settings)]


@pytest.mark.parametrize(
    "keys", [("A", "c"), ("(a)", "C."), ("red", "Blue "), (0, 2), ("1", "3"), (1.0, 3.0), ("Option A", "c) blue")]
)
def test_each_key_style(keys):
    assert load_answers(keys) == [0, 2]


@pytest.mark.parametrize(
    ("keys", "options", "style", "expected"),
    [
        ((1, 2), COLORS, "from-1", [0, 1]),
        (("1", "3"), ("3", "2", "1"), "text", [2, 0]),
        ("AB", "BCA", "letter", [0, 1]),
    ],
)
def test_an_ambiguous_key_style_error_names_the_keys_option(keys, options, style, expected):
    with pytest.raises(InputError, match=f"--keys {style}"):
        load_answers(keys, options)
    assert load_answers(keys, options, keys=style) == expected


def test_one_key_style_must_match_the_whole_file():
    with pytest.raises(InputError, match="row 3: the answer '3' names none"):
        load_answers([0, 0, 3])


def test_a_key_may_not_name_an_empty_option():
    with pytest.raises(InputError, match="names an empty option"):
        load_answers("AB", ("red", "", "blue"))


def test_missing_keys_are_unlabeled():
    assert load_answers([None, "", -1, "-1", float("nan"), "B"]) == [None] * 5 + [1]


def test_native_rows_may_differ_and_count_from_0():
    rows = [{"question": "?", "options": ["2", "1", "x"], "answer": key} for key in (1, "2", "C", None, -1)]
    assert [question.answer for question in load_questions(rows)] == [1, 0, 2, None, None]


def test_a_duplicate_of_the_correct_option_is_correct():
    question = Question(question="Which?", options=["same", "other", "same"], answer=2)
    assert [question.is_correct(index) for index in range(3)] == [True, False, True]


KEY_WRITERS = {
    "text": lambda options, index: options[index],
    "letter": lambda _, index: "ABC"[index],
    "from-0": lambda _, index: str(index),
    "from-1": lambda _, index: str(index + 1),
}


@given(
    st.lists(st.tuples(st.permutations(["1", "2", "A", "B", "x"]), st.integers(0, 2)), min_size=1, max_size=5),
    st.sampled_from(list(KEY_WRITERS)),
)
@example([(["x", "A", "B"], 2)], "letter")
@example([(["2", "1", "x"], 0)], "text")
def test_keys_are_rejected_only_if_another_style_gives_other_answers(rows, style):
    keys = [KEY_WRITERS[style](options, index) for options, index in rows]
    table = [
        {"question": "?", **dict(zip("ABC", options, strict=False)), "answer": key}
        for (options, _), key in zip(rows, keys, strict=True)
    ]
    expected = [index for _, index in rows]
    interpretations = [
        [
            next((index for index in range(3) if write_key(options, index) == key), None)
            for (options, _), key in zip(rows, keys, strict=True)
        ]
        for write_key in KEY_WRITERS.values()
    ]
    if any(None not in indices and indices != expected for indices in interpretations):
        with pytest.raises(InputError, match=f"--keys {style}"):
            load_questions(table)
    else:
        assert [question.answer for question in load_questions(table)] == expected
    assert [question.answer for question in load_questions(table, keys=style)] == expected


@pytest.mark.parametrize("key", ["1,3", "A, C", "a;b", "AC", "A and B", "red | blue", [0, 2], '["A", "B"]'])
def test_a_multi_select_key_is_rejected_by_row(key):
    with pytest.raises(InputError, match="row 2: this is a multi-select question"):
        load_answers(["A", key])


def test_a_key_that_is_one_option_is_not_multi_select():
    assert load_answers(["A and B", "AC", "[1, 2]"], ("AC", "[1, 2]", "A and B")) == [2, 0, 1]
    assert load_answers([["B"], ["C"]]) == [1, 2]


def test_a_numeric_answer_beside_numeric_options_is_ambiguous():
    rows = [{"question": "How many wheels has a tricycle?", "answer": "3", "A": "2", "B": "4", "C": "6"}]
    with pytest.raises(InputError, match=r'--keys from-1.*--column "distractors=A,B,C"'):
        load_questions(rows)
    assert load_questions(rows, keys="from-1")[0].answer == 2
    [question] = load_questions(rows, columns={"distractors": "A,B,C"})
    assert (sorted(question.options), question.options[question.answer]) == (["2", "3", "4", "6"], "3")


def test_an_answer_that_is_never_an_option_suggests_distractors():
    with pytest.raises(InputError, match="--column distractors="):
        load_answers(["yellow", "pink"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"options": list(map(str, range(65)))}, "from 2 to 64 options"),
        ({"passage": "x" * 1_000_001}, "the limit is 1,000,000"),
        ({"options": "ab"}, "must be a list"),
        ({"answer": 2}, "is no option's text"),
    ],
)
def test_question_rejects_invalid_fields(fields, message):
    with pytest.raises(InputError, match=message):
        Question(**{"question": "Which?", "options": ["a", "b"]} | fields)
