"""Overwriting an output replaces only sensegraft's files, and survives an interruption at any step."""

import itertools
import os
import shutil
import sys
from pathlib import Path

import model_factories
import pytest

from sensegraft import InputError, Knowledge
from sensegraft.io.atomic_write import check_output_path, write_atomically
from sensegraft.io.directory_update import list_managed_files
from sensegraft.stored_names import READER_FORMAT

OLD_FILES = dict.fromkeys(
    ["sensegraft.json", "tokenizer.json", "model.onnx", "knowledge/knowledge.json", "knowledge/vectors.npy"], "old"
)
NEW_FILES = dict.fromkeys(["sensegraft.json", "tokenizer.json", "encoder/model.safetensors"], "new")
USER_FILES = dict.fromkeys(
    ["notes.txt", ".git/HEAD", "knowledge/mine.tsv", "encoder/model.safetensors.bak", "runs/1/events"], "user"
)
requires_symlinks = pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")


def write_tree(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)


def read_tree(directory):
    return {path.relative_to(directory).as_posix(): path.read_text() for path in directory.rglob("*") if path.is_file()}


def overwrite_directory(directory, files=NEW_FILES):
    with write_atomically(directory, overwrite=True, directory_format=READER_FORMAT) as temporary_directory:
        write_tree(temporary_directory, files)


def intercept_calls(monkeypatch, function_names, callback):
    """Call `callback` before each call of the named functions of the os module."""
    for name in function_names:

        def call_function(*args, function=getattr(os, name), **kwargs):  # noqa: B008
            callback()
            return function(*args, **kwargs)

        monkeypatch.setattr(os, name, call_function)


def record_crash_states(parent_directory, snapshot_directory, action):
    """Return copies of `parent_directory` from before each rename or deletion, as a killed process would leave it."""
    snapshots = []

    def take_snapshot():
        snapshots.append(shutil.copytree(parent_directory, snapshot_directory / str(len(snapshots))))

    with pytest.MonkeyPatch.context() as monkeypatch:
        intercept_calls(monkeypatch, ["rename", "replace", "unlink", "rmdir"], take_snapshot)
        action()
    return snapshots


def check_output_directory(directory):
    check_output_path(directory, overwrite=True, directory_format=READER_FORMAT)


@pytest.fixture
def output_directory(tmp_path):
    write_tree(tmp_path / "parent" / "out", OLD_FILES | USER_FILES)
    return tmp_path / "parent" / "out"


def test_overwrite_keeps_user_files_and_deletes_stale_ones(output_directory):
    overwrite_directory(output_directory)
    assert read_tree(output_directory) == NEW_FILES | USER_FILES
    assert list(output_directory.parent.iterdir()) == [output_directory]


def test_overwrite_deletes_a_subdirectory_that_it_emptied(output_directory):
    (output_directory / "knowledge" / "mine.tsv").unlink()
    (output_directory / "empty").mkdir()
    overwrite_directory(output_directory)
    assert not (output_directory / "knowledge").exists()
    assert (output_directory / "empty").is_dir()


def test_a_knowledge_build_keeps_its_input(tmp_path):
    (tmp_path / "first.tsv").write_text("cat\tis a\tpet\n")
    Knowledge.build(tmp_path / "first.tsv", out=tmp_path / "kb")
    facts_path = tmp_path / "kb" / "facts.tsv"
    facts_path.write_text("dog\tis a\tpet\nfox\teats\thens\n")
    Knowledge.build(facts_path, out=tmp_path / "kb", overwrite=True)
    assert facts_path.read_text() == "dog\tis a\tpet\nfox\teats\thens\n"
    assert len(Knowledge.load(tmp_path / "kb")) == 2


def test_the_reader_format_lists_every_saved_file(encoders, tmp_path):
    model_factories.create_reader(encoders(), "linear").save_pretrained(tmp_path / "out")
    saved_files = {path.relative_to(tmp_path / "out") for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert set(list_managed_files(tmp_path / "out", READER_FORMAT)) == saved_files


@pytest.mark.parametrize(("working_directory", "target"), [(".", "."), ("encoder", "..")])
def test_the_working_directory_may_be_inside_the_output(output_directory, monkeypatch, working_directory, target):
    monkeypatch.chdir(output_directory / working_directory)
    overwrite_directory(Path(target))
    assert read_tree(Path(target)) == NEW_FILES | USER_FILES


@requires_symlinks
def test_symbolic_links_are_kept_and_their_targets_unchanged(output_directory, tmp_path):
    write_tree(tmp_path / "external", OLD_FILES)
    (output_directory / "data").symlink_to(tmp_path / "external")
    (output_directory / "dangling").symlink_to("missing")
    (output_directory / "tokenizer.json").unlink()
    (output_directory / "tokenizer.json").symlink_to(tmp_path / "external" / "tokenizer.json")
    (tmp_path / "latest").symlink_to(output_directory)
    overwrite_directory(tmp_path / "latest")
    assert all(path.is_symlink() for path in (output_directory / "data", output_directory / "dangling"))
    assert (tmp_path / "latest").is_symlink()
    assert (output_directory / "tokenizer.json").read_text() == "new"
    assert read_tree(tmp_path / "external") == OLD_FILES


@requires_symlinks
def test_a_linked_knowledge_directory_is_refused(output_directory, tmp_path):
    (output_directory / "knowledge").rename(tmp_path / "shared")
    (output_directory / "knowledge").symlink_to(tmp_path / "shared")
    with pytest.raises(InputError, match="knowledge is a symbolic link"):
        overwrite_directory(output_directory)
    assert (tmp_path / "shared" / "knowledge.json").read_text() == "old"


def test_a_directory_without_a_manifest_is_refused(tmp_path):
    write_tree(tmp_path / "project", {"README.md": "user"})
    with pytest.raises(InputError, match=r"not empty and contains no sensegraft\.json"):
        overwrite_directory(tmp_path / "project")
    assert read_tree(tmp_path / "project") == {"README.md": "user"}


@pytest.mark.parametrize("error_type", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("failing_index", range(len(OLD_FILES) + 1 + len(NEW_FILES)))
def test_a_failed_rename_restores_the_old_version(output_directory, monkeypatch, failing_index, error_type):
    call_indices = itertools.count()

    def fail_once():
        if next(call_indices) == failing_index:
            raise error_type

    intercept_calls(monkeypatch, ["rename", "replace"], fail_once)
    with pytest.raises(InputError if error_type is PermissionError else error_type):
        overwrite_directory(output_directory)
    assert read_tree(output_directory) == OLD_FILES | USER_FILES
    assert list(output_directory.parent.iterdir()) == [output_directory]


@pytest.mark.skipif(sys.platform == "win32", reason="the snapshot cannot copy the held lock file")
def test_a_crash_at_any_step_leaves_one_complete_version(output_directory, tmp_path):
    versions = [OLD_FILES | USER_FILES, NEW_FILES | USER_FILES]
    states = record_crash_states(
        output_directory.parent, tmp_path / "update", lambda: overwrite_directory(output_directory)
    )
    recovery_states = []
    for state in states:
        if not (state / "out" / "sensegraft.json").exists():  # also crash during the recovery
            recovery_states += record_crash_states(
                state, tmp_path / f"recovery-{state.name}", lambda state=state: check_output_directory(state / "out")
            )
    assert recovery_states
    for state in states + recovery_states:
        files = read_tree(state / "out")
        assert USER_FILES.items() <= files.items()
        assert "sensegraft.json" not in files or files in versions
        check_output_directory(state / "out")
        assert read_tree(state / "out") in versions
        overwrite_directory(state / "out")
        assert read_tree(state / "out") == NEW_FILES | USER_FILES
        assert list(state.iterdir()) == [state / "out"]


@pytest.mark.parametrize("current_files", [{}, NEW_FILES])
def test_a_backup_left_by_version_0_1_is_recovered(output_directory, current_files):
    (output_directory / ".git" / "refs").mkdir()
    output_directory.rename(output_directory.with_name(".out.previous"))
    write_tree(output_directory, current_files)
    with pytest.raises(InputError, match="already exists"):
        check_output_path(output_directory, overwrite=False, directory_format=READER_FORMAT)
    assert read_tree(output_directory) == (current_files or OLD_FILES) | USER_FILES
    assert (output_directory / ".git" / "refs").is_dir()


def test_recovery_keeps_both_versions_of_a_user_file(output_directory):
    write_tree(output_directory.with_name(".out.previous"), OLD_FILES | {"notes.txt": "earlier"})
    overwrite_directory(output_directory)
    assert sorted(path.read_text() for path in output_directory.rglob("notes.txt")) == ["earlier", "user"]


@pytest.mark.skipif(sys.platform == "win32", reason="uses a named pipe")
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="device or pipe"):
        check_output_path(tmp_path / "pipe", overwrite=True)
