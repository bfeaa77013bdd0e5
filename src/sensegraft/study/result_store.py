"""`ResultStore`: finds the stored result of each run in a study's output directory."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from sensegraft.errors import InputError, add_error_context
from sensegraft.stored_names import STUDY_RESULT_SUFFIX, STUDY_RUNS_DIRECTORY
from sensegraft.study import migrations
from sensegraft.study.config import Run
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.result_file import RunResult, read_result
from sensegraft.study.run_keys import RunDescription, describe_run


class ResultStore:
    def __init__(self, output_directory: Path, data: StudyDataCache, runs: Sequence[Run]) -> None:
        self.directory = output_directory / STUDY_RUNS_DIRECTORY
        self.descriptions: dict[Run, RunDescription] = {}
        self._read_result = cache(partial(read_result, migrations=migrations.RESULT_MIGRATIONS))
        self._format_1_index = migrations.Format1Index(self.directory, data, self._read_result)
        self._format_1_results: dict[Run, RunResult] = {}
        for run in runs:
            with add_error_context(run.variant.source_location):
                self._add_run(run, data)

    def get_key(self, run: Run) -> str:
        return self.descriptions[run].key if run in self.descriptions else self._format_1_results[run].key

    def get_result_path(self, run: Run) -> Path:
        return self.directory / f"{self.get_key(run)}{STUDY_RESULT_SUFFIX}"

    def get_reader_directory(self, run: Run) -> Path:
        """Return the `out` of `train` for `run`."""
        unfinished = self._format_1_index.find_unfinished_run(run, self.descriptions[run])
        return unfinished or self.directory / self.get_key(run)

    def find_result(self, run: Run) -> RunResult | None:
        if run in self._format_1_results:
            return self._format_1_results[run]
        path = self.get_result_path(run)
        return self._read_result(path) if path.exists() else None

    def check_comparable(self, pending_runs: Sequence[Run]) -> None:
        """Raise `InputError` if the results of `pending_runs` could not be compared with the stored ones."""
        migrations.check_comparable(self._list_format_1_results(), [self.descriptions[run] for run in pending_runs])

    def save_fingerprints(self) -> None:
        for result, description in self._list_format_1_results():
            migrations.save_fingerprint(result, description)

    def _list_format_1_results(self) -> list[tuple[RunResult, RunDescription]]:
        results = self._format_1_results.items()
        return [(result, self.descriptions[run]) for run, result in results if run in self.descriptions]

    def _add_run(self, run: Run, data: StudyDataCache) -> None:
        try:
            self.descriptions[run] = describe_run(run, data)
        except InputError:
            # A format-1 key does not depend on the encoder's or the vectors' files, so its result outlives them.
            if (result := self._format_1_index.find_result(run, None)) is None:
                raise
        else:
            if self.get_result_path(run).exists():
                return
            result = self._format_1_index.find_result(run, self.descriptions[run])
        if result is not None:
            self._format_1_results[run] = result
