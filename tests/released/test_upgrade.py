"""One pass at loading knows the earlier releases, and tells their users once to tune again."""

import ast
import re
from pathlib import Path

import pytest

import cuelang
from cuelang.errors import CueError


def about_the_release(result):
    return [notice.message for notice in result.notices if "was tuned by cuelang" in notice.message]


def test_no_other_code_names_a_release():
    package, naming = Path(cuelang.__file__).parent, set()
    for path in package.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        names = [node.id for node in nodes if isinstance(node, ast.Name)]
        if any(re.search(r"\b0\\?\.[12]\\?\.0\b|_0_[12]\b", text) for text in (*texts, *names)):
            naming.add(path.relative_to(package).as_posix())
    assert naming == {"compiler/upgrade.py", "output/digests.py"}  # for rules, and for the lists of written files


@pytest.mark.parametrize("name", ["tree", "vote", "audio", "states"])
def test_rules_of_0_1_get_one_warning_on_audio(stored, name):
    (stored / "corpus/speakers.csv").write_text("speaker,gender\nspeaker01,female\n")
    (warning,) = about_the_release(cuelang.score(stored / "tuned" / name, stored / "corpus"))
    assert warning.startswith("was tuned by cuelang 0.1.0, which found bursts, voicing and f0 in other ways")


@pytest.mark.parametrize(("name", "normalizes"), [("vowels", True), ("stops", True), ("mixtures", False)])
def test_rules_of_0_2_get_one_warning_on_audio(stored_0_2, name, normalizes):
    (warning,) = about_the_release(cuelang.score(stored_0_2 / "tuned" / name, stored_0_2 / "corpus"))
    assert warning.startswith("was tuned by cuelang 0.2.0, which found bursts, voicing and f0 in other ways")
    assert ("normalizes as it did then" in warning) == normalizes


@pytest.mark.parametrize(
    "command",
    [
        "evaluate {rules} {corpus}",
        "classify {rules} {corpus} -o {folder}/classes.csv",
        "explain {rules} {corpus}",
        "measure {corpus} --cues {rules} -o {folder}/tokens.csv",
        "report {rules} {corpus} -o {folder}/report.html",
        "optimize {rules} {corpus} -o {folder}/again",
        "diff {rules} {rules} --corpus {corpus}",
    ],
)
def test_every_command_gives_the_warning_once(stored_0_2, run, command):
    places = {"rules": stored_0_2 / "tuned/stops", "corpus": stored_0_2 / "corpus", "folder": stored_0_2}
    said = run(*(word.format(**places) for word in command.split())).output
    assert " ".join(said.split()).count("was tuned by cuelang 0.2.0") == 1


def test_a_table_was_not_measured_again_so_only_the_means_are_warned_of(stored, stored_0_2):
    assert not about_the_release(cuelang.evaluate(stored / "tuned/tree", stored / "tokens.csv"))
    (warning,) = about_the_release(cuelang.evaluate(stored_0_2 / "tuned/stops", stored_0_2 / "tables/stops.csv"))
    assert "bursts" not in warning


def test_rules_tuned_today_get_no_warning(stored_0_2):
    tuned = cuelang.optimize(stored_0_2 / "cues/stops.cues", stored_0_2 / "corpus").files
    assert not about_the_release(cuelang.evaluate(tuned, stored_0_2 / "corpus"))


def test_without_its_record_the_heading_still_tells_the_release(stored_0_2):
    text = (stored_0_2 / "tuned/sibilants/sibilants.cues").read_text("utf-8").partition("#: [record]")[0]
    result = cuelang.evaluate({"a.cues": text}, stored_0_2 / "corpus")
    assert len(about_the_release(result)) == 1
    assert result.rules.settings["highest fricative frequency"] == 8000


@pytest.mark.parametrize(("name", "changes"), [("sibilants", [("8000 Hz", "16000 Hz")]), ("vowels", [])])
def test_a_limit_that_went_unstated_shows_in_the_diff_of_rules_that_read_spectra(stored_0_2, name, changes):
    text = (stored_0_2 / "tuned" / name / f"{name}.cues").read_text("utf-8")
    found = cuelang.diff({"a.cues": text}, {"a.cues": re.sub("(?m)^#:.*", "", text)}).changes
    assert [(change.old, change.new) for change in found] == changes


def test_tuned_rules_on_a_column_that_is_a_measure_now_open_without_their_table(stored, tmp_path):
    heading = "\n".join((stored / "tuned/tree/tree.cues").read_text("utf-8").splitlines()[:2])
    rules = 'classify A1 of every token\nweak a "x": CPP > {}\ndecide by tree: if "x": a else: b'
    old, new = ({"a.cues": f"{heading}\n{rules.format(number)}"} for number in (15, 16))
    assert [(change.old, change.new) for change in cuelang.diff(old, new).changes] == [("15", "16")]
    assert any("if you mean a column" in note.message for note in cuelang.check(old).rules.notes)
    with pytest.raises(CueError):
        cuelang.check({"a.cues": rules.format(15)})
