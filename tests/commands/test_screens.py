import re

import pytest
from rich.console import Console
from typer.main import get_command
from typer.testing import CliRunner

from cuelang.cli.app import app
from cuelang.views.tables import table


@pytest.mark.parametrize("command", get_command(app).commands)
def test_help_names_every_option_and_no_python_type(command):
    shown = CliRunner().invoke(app, [command, "--help"]).output
    for parameter in get_command(app).commands[command].params:
        if parameter.param_type_name == "option":
            assert all(name in shown for name in parameter.opts)
    assert not re.search(r"<(bool|path|list|str|int|float)|[{}]|x>=|None|\.\.\.\.", shown)


def test_help_gives_choices_and_defaults():
    shown = " ".join(CliRunner().invoke(app, ["optimize", "--help"]).output.split())
    assert "optimize CUES CORPUS... [OPTIONS]" in shown
    assert "--strategy STRATEGY Choose how the decision tree is grown." in shown
    assert "colleagues. One of: gain, strong-first, paper. Default: gain." in shown


@pytest.mark.parametrize(
    ("width", "lines"),
    [(32, ["maximum at F2 (velar)", "  chosen 600 Hz; coverage 77%;"]), (60, ["maximum at F2 (velar) 600 Hz    77%"])],
)
def test_a_cues_name_stays_whole_in_a_narrow_terminal(width, lines):
    headers = ["cue", "chosen", ">cover-\nage", ">precision"]
    console = Console(width=width, record=True)
    console.print(table(headers, [["maximum at F2 (velar)", "600 Hz", "77%", "83%"]]))
    shown = console.export_text()
    assert all(line in shown for line in lines)
