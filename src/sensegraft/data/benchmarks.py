"""Benchmark names, such as `dream:dev`, and their download URLs."""

import re

from sensegraft.errors import InputError
from sensegraft.io.downloads import Download

_DREAM_URL = "https://raw.githubusercontent.com/nlpdata/dream/master/data/"
_COSMOSQA_URL = "https://github.com/wilburOne/cosmosqa/raw/master/data/"
_COMMONSENSEQA_URL = "https://s3.amazonaws.com/commensenseqa/"  # the misspelling is the bucket's name
_RACE_DOWNLOAD = Download(
    "http://www.cs.cmu.edu/~glai1/data/race/RACE.tar.gz",
    "b2769cc9fdc5c546a693300eb9a966cec6870bd349fbc44ed5225f8ad33006e5",
)
_OPENBOOKQA_DOWNLOAD = Download(
    "https://ai2-public-datasets.s3.amazonaws.com/open-book-qa/OpenBookQA-V1-Sep2018.zip",
    "82368cf05df2e3b309c17d162e10b888b4d768fad6e171e0a041954c8553be46",
)
_SPLITS = ("train", "dev", "test")
_FILES = {
    "dream:train": (f"{_DREAM_URL}train.json", "90942ddea1b56231a0ad2097dc5f115ce1face1cfb86f029041e5bad38e68566"),
    "dream:dev": (f"{_DREAM_URL}dev.json", "9d5af2e580d809c73872a7dd43fe93d0b07c6f6086b04a9a9a1917603009d961"),
    "dream:test": (f"{_DREAM_URL}test.json", "d96d7d0752f7eab1ea8f165a582430f35653c428d36633ab4d7f26fc14946c3a"),
    "cosmosqa:train": (f"{_COSMOSQA_URL}train.csv", "d8d5ca1f9f6534b6530550718591af89372d976a8fc419360fab4158dee4d0b2"),
    "cosmosqa:dev": (f"{_COSMOSQA_URL}valid.csv", "a6a94fc1463ca82bb10f98ef68ed535405e6f5c36e044ff8e136b5c19dea63f3"),
    "cosmosqa:test": (f"{_COSMOSQA_URL}test.jsonl", "70005196dc2588b95de34f1657b25e2c1a4810cfe55b5bb0c0e15580c37b3ed0"),
    "commonsenseqa:train": (
        f"{_COMMONSENSEQA_URL}train_rand_split.jsonl",
        "58ffa3c8472410e24b8c43f423d89c8a003d8284698a6ed7874355dedd09a2fb",
    ),
    "commonsenseqa:dev": (
        f"{_COMMONSENSEQA_URL}dev_rand_split.jsonl",
        "3210497fdaae614ac085d9eb873dd7f4d49b6f965a93adadc803e1229fd8a02a",
    ),
    "commonsenseqa:test": (
        f"{_COMMONSENSEQA_URL}test_rand_split_no_answers.jsonl",
        "b426896d71a9cd064cf01cfaf6e920817c51701ef66028883ac1af2e73ad5f29",
    ),
}
# Maps a name to its download and to the part of that archive to read.
BENCHMARKS: dict[str, tuple[Download, str | None]] = {
    **{name: (Download(url, sha256), None) for name, (url, sha256) in _FILES.items()},
    **{f"race:{split}": (_RACE_DOWNLOAD, split) for split in _SPLITS},
    **{f"openbookqa:{split}": (_OPENBOOKQA_DOWNLOAD, f"Main/{split}.jsonl") for split in _SPLITS},
}


def find_benchmark(name: str) -> tuple[Download, str | None] | None:
    """Return the entry of BENCHMARKS for `name`, or None. `valid`, `validation` and `val` are aliases of `dev`."""
    return BENCHMARKS.get(re.sub(r":(valid|validation|val)$", ":dev", name.lower()))


def reject_unknown_benchmark(name: str) -> None:
    """Raise InputError, listing the benchmarks, if `name` is a benchmark without a split or has the form `x:y`."""
    dataset_names = dict.fromkeys(key.partition(":")[0] for key in BENCHMARKS)
    if name.lower().partition(":")[0] in dataset_names or re.fullmatch(r"\w\w+:\w+", name):
        raise InputError(
            f"{name} is no file or benchmark. "
            f"Name one of {', '.join(dataset_names)}, with train, dev or test: dream:dev"
        )
