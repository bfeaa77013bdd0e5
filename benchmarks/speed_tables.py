"""The result tables of speed.py."""

import math


def create_table(measurements, job_index):
    """Return each workload's ms per question, its speed relative to the fastest baseline, and its peak GB."""
    seconds = {name: measurement.seconds_per_question[job_index] for name, measurement in measurements.items()}
    baseline_seconds = min((seconds[name] for name in seconds if not name.startswith("sensegraft")), default=math.nan)
    return {
        name: {"ms": 1000 * seconds[name], "speed": baseline_seconds / seconds[name], "gb": measurement.peak_gb}
        for name, measurement in measurements.items()
    }


def format_table(title, rows):
    header = f"| {title} | ms per question | Speed, against the fastest baseline | Peak GB |\n|---|---:|---:|---:|"
    lines = (f"| {name} | {row['ms']:,.2f} | {row['speed']:.2f}x | {row['gb']:.1f} |" for name, row in rows.items())
    return "\n".join([header, *lines])
