"""sensegraft's workloads, with knowledge. Speed does not depend on the weights, so the readers are not fine-tuned."""

import tempfile
from pathlib import Path

from sensegraft import Knowledge, Reader

BATCH_SIZE = 16


def _create_job(questions, encoder, knowledge, layout, fusion):
    from sensegraft.training.job import create_job

    settings = {"encoder": encoder, "layout": layout, "fusion": fusion, "long_passages": "truncate", "epochs": 1}
    return create_job(questions, questions, Knowledge.load(knowledge), settings)


def create_training_function(questions, **settings):
    """The function trains for one epoch. As in the baselines, loading, dev scoring and saving are not timed."""
    from sensegraft.backends.pytorch import TorchBackend
    from sensegraft.training.dataset import TrainingStepDataset
    from sensegraft.training.initialization import initialize_model
    from sensegraft.training.trainer import create_trainer, create_training_arguments, get_training_packing

    job = _create_job(questions, **settings)
    backend = TorchBackend(initialize_model(job))
    packing = get_training_packing(backend)

    def train_epoch(questions):
        dataset = TrainingStepDataset(
            questions, job.processor, packing, epochs=1, batch_size=BATCH_SIZE, seed=0, process_count=1
        )
        with tempfile.TemporaryDirectory() as temporary_directory:
            arguments = create_training_arguments(Path(temporary_directory), job.settings, ())
            create_trainer(backend, dataset, arguments, job.settings).train()

    return train_epoch


def save_reader(questions, directory, *, with_export, **settings):
    """Write the reader to `directory`/torch, and with `with_export`, its export to `directory`/onnx."""
    from sensegraft.backends.pytorch import TorchBackend
    from sensegraft.export import export
    from sensegraft.training.initialization import initialize_model

    job = _create_job(questions, **settings)
    Reader(job.processor, TorchBackend(initialize_model(job))).save_pretrained(directory / "torch", overwrite=True)
    if with_export:
        export(directory / "torch", directory / "onnx", overwrite=True)


def create_inference_function(directory, precision=None):
    return Reader.from_pretrained(directory, precision=precision).predict
