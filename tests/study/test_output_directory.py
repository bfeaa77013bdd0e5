from unittest.mock import DEFAULT

import pytest

from sensegraft import InputError
from sensegraft.study.runner import run_study


@pytest.mark.parametrize("filename", ["report.md", "results.csv", "seeds.csv", "differences.png", "fractions.png"])
def test_a_users_file_under_a_reports_name_is_refused(write_study, tmp_path, filename):
    (tmp_path / "runs").mkdir()
    (tmp_path / filename).write_text("mine")
    with pytest.raises(InputError, match=f"{filename} was edited, or was not written by a study"):
        run_study(write_study("[rows.links]"), tmp_path)
    assert (tmp_path / filename).read_text() == "mine"


def test_a_directory_of_other_files_is_refused(write_study, tmp_path):
    with pytest.raises(InputError, match="is not a study's output"):
        run_study(write_study("[rows.links]"), tmp_path)


def test_other_files_and_an_edited_report_are_kept(copy_fixture, read_csv, train_spy, caplog):
    path, output = copy_fixture("study-format-2")
    user_paths = [output / "notes.md", output / "runs/notes.json"]
    for user_path in user_paths:
        user_path.write_text("mine")
    edited_report = f"{run_study(path, output)}\nMy conclusions.\n"
    (output / f"runs/{read_csv(output / 'seeds.csv')[0]['run']}.json").unlink()
    (output / "seeds.csv").unlink()

    def edit_report(*arguments, **keywords):
        (output / "report.md").write_text(edited_report, encoding="utf-8")
        return DEFAULT

    train_spy.side_effect = edit_report
    run_study(path, output)
    assert "report.md was edited, so it is not updated" in caplog.text
    assert (output / "seeds.csv").exists()
    with pytest.raises(InputError, match=r"report\.md was edited"):
        run_study(path, output)
    assert (output / "report.md").read_text(encoding="utf-8") == edited_report
    assert [user_path.read_text() for user_path in user_paths] == ["mine"] * 2
