import pytest

from sensegraft.cli import main


@pytest.fixture
def run_cli(capsys):
    """Runs a command in this process and checks its exit status. Returns stdout on success, and stderr otherwise."""

    def run_command(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert exit_info.value.code == status, captured.err
        return captured.out if status == 0 else captured.err

    return run_command
