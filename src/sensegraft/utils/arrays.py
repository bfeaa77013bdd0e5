"""Vectorized joins on NumPy arrays."""

import numpy as np


def concatenate_ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Return the concatenation of `range(start, stop)` over each pair of `starts` and `stops`."""
    lengths = stops - starts
    ends = lengths.cumsum()
    return np.arange(ends[-1] if len(ends) else 0) + (stops - ends).repeat(lengths)


def find_matching_indices(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return every pair of indices at which `left` and `right` hold the same value."""
    order = right.argsort(kind="stable")
    ordered = right[order]
    starts, stops = ordered.searchsorted(left), ordered.searchsorted(left, side="right")
    return np.arange(len(left)).repeat(stops - starts), order[concatenate_ranges(starts, stops)]


def is_in_sorted(values: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    """`np.isin` for a sorted second argument, without its overhead on small arrays."""
    return ascending.searchsorted(values, side="right") > ascending.searchsorted(values)
