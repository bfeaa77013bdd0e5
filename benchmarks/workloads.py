"""The rows of speed.py. Their modules are imported in child processes, so this process never loads torch."""

import contextlib
import multiprocessing
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from sensegraft.enums import Layout

ONNX_MODULES = ("onnx", "onnxruntime", "onnxscript")


def _call_function(qualified_name, /, **keywords):
    with contextlib.redirect_stdout(sys.stderr):
        return resolve_name(qualified_name)(**keywords)


def bind_function(qualified_name, /, **keywords):
    """Return a picklable callable that imports "module:function" and calls it with `keywords`."""
    return partial(_call_function, qualified_name, **keywords)


class Artifact(NamedTuple):
    """A directory that a workload loads. `write_files` takes it as the keyword `directory`."""

    directory: Path
    write_files: Callable

    def create_if_missing(self):
        if not (marker_path := self.directory / "complete").exists():
            print(f"Saving {self.directory.name}", file=sys.stderr)
            self.directory.mkdir(parents=True, exist_ok=True)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(self.write_files, directory=self.directory).result()
            marker_path.touch()


class Workload(NamedTuple):
    task: str  # "train" or "answer"
    name: str
    create_function: Callable  # returns the function to time
    artifact: Artifact | None = None
    required_modules: tuple[str, ...] = ()


def iter_baseline_workloads(encoder, cache_directory):
    training = partial(bind_function, "baselines:create_training_function", encoder=encoder)
    yield Workload("train", "Transformers example", training(is_tuned=False))
    for attention in ("sdpa", "eager"):
        yield Workload("train", f"Transformers tuned, {attention}", training(is_tuned=True, attention=attention))

    inference = partial(bind_function, "baselines:create_inference_function", encoder=encoder)
    yield Workload("answer", "Transformers example", inference(is_tuned=False))
    yield Workload("answer", "Transformers tuned", inference(is_tuned=True))
    export = Artifact(cache_directory / "baseline", bind_function("baselines:export_model", encoder=encoder))
    for precision in ("fp32", "int8"):
        model_path = export.directory / f"{precision}.onnx"
        factory = bind_function("baselines:create_onnx_inference_function", encoder=encoder, model_path=model_path)
        yield Workload("answer", f"ONNX Runtime {precision}", factory, export, ONNX_MODULES)


def iter_sensegraft_workloads(cache_directory, **settings):
    """`settings` are `questions`, `encoder`, `knowledge` and `fusion`."""
    for layout in Layout:
        factory = bind_function("sensegraft_workloads:create_training_function", layout=layout, **settings)
        yield Workload("train", f"sensegraft {layout}", factory)
        for backend, precision, modules in (("torch", None, ()), ("onnx", "int8", ONNX_MODULES)):
            save_reader = bind_function(
                "sensegraft_workloads:save_reader", layout=layout, with_export=backend == "onnx", **settings
            )
            reader = Artifact(cache_directory / f"{layout}-{backend}", save_reader)
            factory = bind_function(
                "sensegraft_workloads:create_inference_function",
                directory=reader.directory / backend,
                precision=precision,
            )
            yield Workload("answer", f"sensegraft {layout}, {precision or backend}", factory, reader, modules)


def select_workloads(workloads, skip_pattern):
    """Yield those of `workloads` whose "TASK NAME" does not match `skip_pattern` and whose modules are installed."""
    for workload in workloads:
        if re.search(skip_pattern, f"{workload.task} {workload.name}"):
            continue
        if missing_modules := [name for name in workload.required_modules if find_spec(name) is None]:
            print(f"Skipping {workload.name}: {missing_modules[0]} is not installed", file=sys.stderr)
        else:
            yield workload
