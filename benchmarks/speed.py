"""Time sensegraft, Transformers and ONNX Runtime on the same encoder and questions, from raw text.

    python benchmarks/speed.py [DATA] [--encoder NAME] [--knowledge KNOWLEDGE] [--questions N]

With no arguments it downloads only the default encoder, and takes several minutes. With local paths it needs no
network. The layouts save time by encoding a passage once, so they gain little on the example's short passages.
"""

import argparse
import hashlib
import json
import tempfile
from pathlib import Path

from interleaved_timing import time_workloads
from sampling import sample_questions
from speed_tables import create_table, format_table
from workloads import Artifact, bind_function, iter_baseline_workloads, iter_sensegraft_workloads, select_workloads

from sensegraft import Knowledge
from sensegraft.enums import DEFAULT_ENCODER, DEFAULT_FUSION

EXAMPLES_DIRECTORY = Path(__file__).parents[1] / "examples"
SINGLE_QUESTION_COUNT = 16  # the approximate number of questions that are also timed one per call


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_argument = parser.add_argument
    add_argument("data", nargs="?", default=str(EXAMPLES_DIRECTORY / "train.csv"), help="by default, the example")
    add_argument("--encoder", default=DEFAULT_ENCODER, help="a hub id or a directory; by default %(default)s")
    add_argument("--random-weights", action="store_true", help="read only the encoder's configuration and tokenizer")
    add_argument("--knowledge", default=str(EXAMPLES_DIRECTORY / "facts.tsv"), help="by default, the example's facts")
    add_argument("--fusion", default=DEFAULT_FUSION, help="by default %(default)s")
    add_argument("--questions", type=int, default=64, help="the number of questions to time; by default %(default)s")
    add_argument("--seed", type=int, default=0, help="for sampling the questions")
    add_argument("--skip", default="^$", help="a regular expression for rows, as in 'train|example|fp32|pair'")
    add_argument("--cache-directory", type=Path, help="keeps the saved readers and exports for the next run")
    add_argument("--json", type=Path, help="a file for the results, which chart.py reads")
    return parser.parse_args()


def prepare_factories(arguments, questions, cache_root):
    """Save the files that the selected workloads load, and return their factories by task and name."""
    fingerprint = Knowledge.load(arguments.knowledge).fingerprint
    cache_key = repr((arguments.encoder, arguments.random_weights, fingerprint, arguments.fusion))
    cache_directory, encoder = cache_root / hashlib.sha256(cache_key.encode()).hexdigest()[:12], arguments.encoder
    if arguments.random_weights:
        artifact = Artifact(
            cache_directory / "encoder", bind_function("random_encoder:save_random_encoder", encoder=encoder)
        )
        artifact.create_if_missing()
        encoder = str(artifact.directory)
    settings = {
        "questions": questions,
        "encoder": encoder,
        "knowledge": arguments.knowledge,
        "fusion": arguments.fusion,
    }
    workloads = [
        *iter_baseline_workloads(encoder, cache_directory),
        *iter_sensegraft_workloads(cache_directory, **settings),
    ]
    factories = {"train": {}, "answer": {}}
    for workload in select_workloads(workloads, arguments.skip):
        if workload.artifact:
            workload.artifact.create_if_missing()
        factories[workload.task][workload.name] = workload.create_function
    return factories


def main():
    arguments = parse_arguments()
    questions, warm_up_questions = sample_questions(arguments.data, arguments.questions, arguments.seed)
    single_batches = [[question] for question in questions[:: max(1, len(questions) // SINGLE_QUESTION_COUNT)]]
    with tempfile.TemporaryDirectory() as temporary_directory:
        factories = prepare_factories(
            arguments, warm_up_questions, arguments.cache_directory or Path(temporary_directory)
        )
        training = time_workloads("Training", factories["train"], warm_up_questions, [[questions]])
        inference = time_workloads("Answering", factories["answer"], warm_up_questions, [[questions], single_batches])

    tables = {
        "Training": create_table(training, job_index=0),
        "Answering a file": create_table(inference, job_index=0),
        "One question": create_table(inference, job_index=1),
    }
    encoder_name = arguments.encoder + (" with random weights" if arguments.random_weights else "")
    print(f"{len(questions)} questions of {Path(arguments.data).name}, {encoder_name}, {arguments.fusion} fusion")
    for title, rows in tables.items():
        if rows:
            print(f"\n{format_table(title, rows)}")
    if arguments.json:
        arguments.json.write_text(json.dumps(tables, indent=2))


if __name__ == "__main__":
    main()
