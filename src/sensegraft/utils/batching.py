"""Size-limited batching."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def split_by_size(items: Iterable[T], get_size: Callable[[T], int], max_size: int) -> Iterator[list[T]]:
    """Split items into consecutive batches, greedily and lazily.

    Args:
        items: The items, in order. They are consumed at most one item ahead of the batch being yielded.
        get_size: Returns the non-negative size of an item. It is called once per item.
        max_size: The maximum total size of a batch. An item that exceeds it is a batch by itself.

    Yields:
        Non-empty batches whose concatenation is `items`.
    """
    batch: list[T] = []
    batch_size = 0
    for item in items:
        item_size = get_size(item)
        if batch and batch_size + item_size > max_size:
            yield batch
            batch, batch_size = [], 0
        batch.append(item)
        batch_size += item_size
    if batch:
        yield batch
