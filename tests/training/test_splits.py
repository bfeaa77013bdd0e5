from hypothesis import given
from hypothesis import strategies as st

from sensegraft import Question
from sensegraft.training.splits import split_train_dev


@given(st.lists(st.integers(0, 8), min_size=2).filter(lambda ids: len(set(ids)) > 1), st.integers(0, 99))
def test_no_passage_is_in_both_splits(passage_ids, seed):
    questions = [Question(passage=f"p{passage_id}", question="q", options=["a", "b"]) for passage_id in passage_ids]
    training, dev = split_train_dev(questions, seed)
    assert min(len(training), len(dev)) > 0
    assert len(training) + len(dev) == len(questions)
    assert not {question.passage for question in training} & {question.passage for question in dev}
