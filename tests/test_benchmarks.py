"""The benchmarks run against the package, and compute their tables correctly. No duration is asserted."""

import json
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from sensegraft import Knowledge

ROOT = Path(__file__).parents[1]


@pytest.fixture
def import_benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module


def run_script(filename, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / filename, *map(str, arguments)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    process = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_speed_is_the_fastest_baseline_time_divided_by_the_row_time_for_each_job(import_benchmark):
    measurement_class, tables = import_benchmark("interleaved_timing").Measurement, import_benchmark("speed_tables")
    measurements = {
        "Transformers tuned": measurement_class([0.5, 0.25], 3.0),
        "ONNX Runtime int8": measurement_class([0.25, 1.0], 1.0),
        "sensegraft joint": measurement_class([0.125, 0.5], 2.0),
    }
    first, second = (tables.create_table(measurements, job_index) for job_index in (0, 1))
    assert [row["speed"] for row in first.values()] == [0.5, 1.0, 2.0]
    assert [row["speed"] for row in second.values()] == [1.0, 0.25, 0.5]
    assert tables.format_table("Training", first).endswith("| sensegraft joint | 125.00 | 2.00x | 2.0 |")


def test_rows_that_need_a_missing_library_are_skipped(import_benchmark, monkeypatch, capsys, tmp_path):
    module = import_benchmark("workloads")
    workloads = [*module.iter_baseline_workloads("encoder", tmp_path), *module.iter_sensegraft_workloads(tmp_path)]

    def list_selected_names():
        return [workload.name for workload in module.select_workloads(workloads, "train|example|fp32|pair|shared")]

    torch_names, onnx_names = (
        ["Transformers tuned", "sensegraft joint, torch"],
        ["ONNX Runtime int8", "sensegraft joint, int8"],
    )
    assert set(list_selected_names()) == {*torch_names, *onnx_names}
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert list_selected_names() == torch_names
    assert "Skipping ONNX Runtime int8: onnxruntime is not installed" in capsys.readouterr().err


def test_synthetic_dump_loads_as_conceptnet_with_only_its_english_edges(import_benchmark, tmp_path):
    import_benchmark("full_graph")
    module, rng = import_benchmark("synthetic_conceptnet"), np.random.default_rng(0)
    module.write_dump(tmp_path / "assertions.csv.gz", module.generate_terms(rng, 5000), rng, line_count=1000)
    assert len(Knowledge.load(tmp_path / "assertions.csv.gz")) == 100


@pytest.mark.slow
def test_speed_runs_offline_on_an_encoder_without_weights_and_can_be_plotted(encoders, tmp_path):
    encoder = shutil.copytree(encoders(nli=True), tmp_path / "encoder", ignore=shutil.ignore_patterns("*.safetensors"))
    results_path, skip_pattern = tmp_path / "tiny.json", "example|eager|fp32|pair|shared|torch"
    flags = ["--encoder", encoder, "--random-weights", "--questions", 8, "--skip", skip_pattern, "--json", results_path]
    run_script("speed.py", *flags)
    tables = json.loads(results_path.read_bytes())
    inference_names = ["Transformers tuned", "ONNX Runtime int8", "sensegraft joint, int8"]
    assert {title: list(rows) for title, rows in tables.items()} == {
        "Training": ["Transformers tuned, sdpa", "sensegraft joint"],
        "Answering a file": inference_names,
        "One question": inference_names,
    }
    for rows in tables.values():
        *baseline_rows, sensegraft_row = rows.values()
        assert sensegraft_row["speed"] == pytest.approx(min(row["ms"] for row in baseline_rows) / sensegraft_row["ms"])
    run_script("chart.py", tmp_path / "chart.png", results_path)
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_drift_is_zero_in_fp32(saved_reader):
    output = run_script("drift.py", saved_reader, ROOT / "examples/test.csv", "--questions", 20, "--precision", "fp32")
    assert "maximum 0.00" in output
    assert "0 of 20 answers changed" in output.splitlines()


@pytest.mark.slow
def test_serving_measures_each_interface():
    export_directory = ROOT / "tests/fixtures/format-1/links-exported"  # an export starts without importing torch
    output = run_script("serving.py", export_directory, ROOT / "examples/test.csv", "--questions", 2)
    assert [line.split(":")[0] for line in output.splitlines()] == [
        "--help",
        *(f"predict, {question_count} questions" for question_count in (1, 2, 20)),
        "Preprocessing",
        "serve, 16 clients, with evidence",
    ]
