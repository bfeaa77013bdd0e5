"""Running `sensegraft train` in a subprocess. As a script, this is the command line with gradient recording."""

import os
import sys
from pathlib import Path

from safetensors.torch import save_file

from sensegraft import cli
from sensegraft.training.trainer import MicroBatchTrainer

SUBPROCESS_TIMEOUT_SECONDS = 600


def format_train_arguments(questions, **options):
    """Return the command-line arguments that equal `train(questions, **options)`."""
    flags = (argument for name, value in options.items() for argument in (f"--{name.replace('_', '-')}", str(value)))
    return ["train", str(questions), *flags]


def create_recording_step(directory):
    """Return a `training_step` that saves its gradients, before clipping, as STEP.safetensors in `directory`."""
    training_step = MicroBatchTrainer.training_step
    directory.mkdir(exist_ok=True)

    def run_step_and_record(trainer, *arguments, **options):
        loss = training_step(trainer, *arguments, **options)
        if os.environ.get("RANK", "0") == "0":
            parameters = trainer.model.named_parameters()
            gradients = {name: parameter.grad.clone() for name, parameter in parameters if parameter.requires_grad}
            save_file(gradients, directory / f"{trainer.state.global_step}.safetensors")
        return loss

    return run_step_and_record


if __name__ == "__main__":
    MicroBatchTrainer.training_step = create_recording_step(Path(sys.argv[1]))
    cli.main(sys.argv[2:])
