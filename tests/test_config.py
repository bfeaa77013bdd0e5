"""Parsing settings, and the description of them that identifies a run."""

from dataclasses import replace

import pytest
from model_factories import QUESTIONS, create_knowledge

from sensegraft import InputError
from sensegraft.config import ReaderConfig, ReaderSettings, TrainingSettings, describe_settings, parse_settings
from sensegraft.registry import LayerFusionSettings
from sensegraft.training.job import create_job


class ExtendedTrainingSettings(TrainingSettings):
    label_smoothing: float = 0.0


class ExtendedFusionSettings(LayerFusionSettings):
    link_dropout: float = 0.0


class ExtendedReaderConfig(ReaderConfig):
    window_overlap: int = 64

    def get_fusion_settings(self):
        return ExtendedFusionSettings(**self.fusion_settings)


@pytest.fixture
def job(encoders):
    return create_job(QUESTIONS, QUESTIONS, create_knowledge(), {"encoder": encoders(), "fusion": "links"})


def extend_settings(job, *, label_smoothing=0.0, window_overlap=64, link_dropout=0.0):
    """Return `job` as a later version would create it, with one more setting for the run, the reader and the fusion."""
    config, processor = job.processor.config, job.processor.with_knowledge(job.processor.knowledge)
    values = dict(config) | {"fusion_settings": config.fusion_settings | {"link_dropout": link_dropout}}
    processor.config = ExtendedReaderConfig(**values, window_overlap=window_overlap)
    settings = ExtendedTrainingSettings(**dict(job.settings), label_smoothing=label_smoothing)
    return replace(job, processor=processor, settings=settings)


def describe_job(job):
    reader_description, training_description = describe_settings(job.processor.config, job.settings)
    return reader_description | training_description


def test_a_new_setting_at_its_default_changes_no_identity(job):
    extended_job = extend_settings(job)
    assert type(job.processor.config) is ReaderConfig
    assert describe_job(extended_job) == describe_job(job)
    assert extended_job.get_identity() == job.get_identity()


@pytest.mark.parametrize("values", [{"label_smoothing": 0.1}, {"window_overlap": 32}, {"link_dropout": 0.5}])
def test_a_new_setting_at_another_value_is_added_to_the_identity(job, values):
    extended_job = extend_settings(job, **values)
    assert describe_job(extended_job) == describe_job(job) | values
    assert extended_job.get_identity() == job.get_identity() | values


def test_default_settings_have_the_description_of_the_released_version():
    assert describe_settings(ReaderSettings(encoder="name"), TrainingSettings()) == (
        {
            "encoder": "name",
            "fusion": "none",
            "layout": "joint",
            "hops": 2,
            "directed": False,
            "keep_relations": [],
            "drop_relations": [],
            "layers": [],
            "attributes": [],
            "max_length": 512,
            "long_passages": "windows",
        },
        {"epochs": None, "learning_rate": None, "batch_size": 16, "seed": 0, "train_embeddings": False},
    )


def test_each_keyword_is_assigned_to_the_reader_the_run_or_the_fusion():
    values = {"fusion": "linear", "max_length": 64, "hops": 1, "layers": [0], "epochs": 3, "learning_rate": None}
    reader, training = parse_settings(values, has_knowledge=True)
    fusion_settings = {"hops": 1, "attributes": [], "layers": [0]}
    assert reader == ReaderSettings(fusion="linear", max_length=64, fusion_settings=fusion_settings)
    assert training == TrainingSettings(epochs=3)


@pytest.mark.parametrize(
    ("values", "has_knowledge", "expected"),
    [({}, False, "none"), ({}, True, "links"), ({"attributes": ["pos"]}, False, "gate")],
)
def test_the_default_fusion_depends_on_the_inputs(values, has_knowledge, expected):
    assert parse_settings(values, has_knowledge=has_knowledge)[0].fusion == expected


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"fusion": "link"}, "There is no fusion 'link'. Choose one of attention, .*links, .* or install the package"),
        ({"head": "mlp"}, "There is no head 'mlp'. Choose one of .*linear"),
        ({"fusion": "links", "hops": 1}, "hops is not a setting of the links fusion.*: attention, gate, linear"),
        ({"learning_rat": 0.1}, "There is no setting 'learning_rat'. Did you mean learning_rate"),
        ({"fusion_settings": {}}, "There is no setting 'fusion_settings'"),
        ({"max_length": 8}, "max_length = '8' is not valid"),
    ],
)
def test_an_invalid_setting_is_named(values, message):
    with pytest.raises(InputError, match=message):
        parse_settings(values, has_knowledge=True)
