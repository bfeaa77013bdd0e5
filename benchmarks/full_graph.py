"""Time building knowledge at ConceptNet 5.7's size, from a generated dump and vectors.

python benchmarks/full_graph.py DIRECTORY      (needs 3 GB there; the generated files are kept for the next run)
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from resource_usage import measure_command, measure_seconds
from synthetic_conceptnet import generate_terms, write_dump, write_vectors


def main(directory):
    rng = np.random.default_rng(0)
    terms, dump_path, vectors_path = (
        generate_terms(rng),
        directory / "assertions.csv.gz",
        directory / "numberbatch.txt.gz",
    )
    temporary_path, output_directory = directory / "temporary.gz", directory / "built"
    directory.mkdir(parents=True, exist_ok=True)
    for path, write_file in ((dump_path, write_dump), (vectors_path, write_vectors)):
        if not path.exists():
            write_file(temporary_path, terms, rng)
            temporary_path.replace(path)

    gzip_command = ["gzip", "-dc", dump_path]
    gzip_seconds = measure_seconds(lambda: subprocess.run(gzip_command, stdout=subprocess.DEVNULL, check=True))
    print(f"gzip -dc of {dump_path.stat().st_size / 1e6:.0f} MB: {gzip_seconds:.0f} s")
    build_arguments = ("knowledge", "build", dump_path, "--out", output_directory, "--overwrite")
    for title, flags in (
        ("without vectors", []),
        ("with PPMI", ["--vectors", "ppmi"]),
        ("with a file of vectors", ["--vectors", vectors_path]),
    ):
        seconds, peak_gb = measure_command(*build_arguments, *flags)
        print(f"The graph {title}: {seconds:.0f} s ({seconds / gzip_seconds:.1f}x gzip), {peak_gb:.1f} GB", flush=True)
    print(f"knowledge show: {measure_command('knowledge', 'show', output_directory, terms[0])[0]:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
