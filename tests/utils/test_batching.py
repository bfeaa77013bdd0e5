from itertools import chain, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from sensegraft.utils.batching import split_by_size


@settings(deadline=None)
@given(sizes=st.lists(st.integers(0, 12), max_size=30), max_size=st.integers(0, 20))
def test_batches_are_ordered_bounded_and_maximal(sizes, max_size):
    batches = list(split_by_size(sizes, int, max_size))

    assert list(chain.from_iterable(batches)) == sizes
    assert all(batches)
    assert all(len(batch) == 1 or sum(batch) <= max_size for batch in batches)
    assert all(sum(batch) + next_batch[0] > max_size for batch, next_batch in pairwise(batches))


def test_items_are_consumed_one_item_ahead_of_the_batch():
    items = iter(["ab", "cd", "ef", "gh"])

    assert next(split_by_size(items, len, 4)) == ["ab", "cd"]
    assert list(items) == ["gh"]
