import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolate_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSEGRAFT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """A cached function from the arguments of `save_encoder` to the directory of that tiny encoder."""
    import model_factories

    return cache(
        lambda family="bert", **options: model_factories.save_encoder(
            tmp_path_factory.mktemp(family), family, **options
        )
    )


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SENSEGRAFT_DATA"):
        pytest.skip("SENSEGRAFT_DATA does not name the directory of public data sets")
    return Path(os.environ["SENSEGRAFT_DATA"]).resolve()


@pytest.fixture(scope="session")
def saved_reader(encoders, tmp_path_factory):
    import model_factories

    directory = tmp_path_factory.mktemp("saved") / "reader"
    model_factories.create_reader(encoders(), "links").save_pretrained(directory)
    return directory
