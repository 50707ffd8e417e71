import sys

import pytest

from cams._cli import main


@pytest.fixture
def call(monkeypatch, capsys):
    """Run a command in this process, and give what it printed."""

    def call(*arguments, code=0, stream="out"):
        monkeypatch.setattr(sys, "argv", ["cams", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        output = capsys.readouterr()
        assert exited.value.code == code, output.err
        return output.err if code else getattr(output, stream)

    monkeypatch.setattr("signal.signal", lambda *_: None)
    return call
