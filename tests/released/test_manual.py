"""The programs that the manuals of earlier releases showed still run."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer

import cuelang
from cuelang.cli.app import app
from cuelang.measures.vocabulary import vocabulary


def pages_of(release):
    manual = (Path(__file__).parent / release / "manual.md").read_text("utf-8")
    return dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", manual, re.MULTILINE | re.DOTALL))


MANUALS = {release: pages_of(release) for release in ("0.1.0", "0.2.0")}


def blocks(page, language, release="0.1.0"):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUALS[release][page], re.MULTILINE | re.DOTALL)


def commands(page):
    """The arguments of each command on a page of 0.2.0."""
    lines = (shlex.split(line, comments=True) for line in "".join(blocks(page, "sh", "0.2.0")).splitlines())
    return [arguments for program, *arguments in lines if program == "cuelang"]


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(block, id=f"{release}-{page}-{i}")
        for release, pages in MANUALS.items()
        for page in pages
        for i, block in enumerate(blocks(page, "cues", release))
    ],
)
def test_its_cues_compile(source):
    assert cuelang.check({"example.cues": source}).rules.files[0].statements


def test_every_option_that_0_2_showed_is_still_there():
    known = typer.main.get_command(app).commands
    shown = [each for page in MANUALS["0.2.0"] for each in commands(page)]
    assert len(shown) > 40
    for name, *arguments in shown:
        options = {option for parameter in known[name].params for option in parameter.opts}
        assert {word for word in arguments if word.startswith("-")} <= options, name


def test_the_tutorial_and_the_python_of_0_2_run(tmp_path, monkeypatch, demo_corpus, run):
    monkeypatch.setattr("cuelang.measures.vocabulary._MEASURES", dict(vocabulary()))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_corpus, "corpus")
    for name, text in zip(("my.cues", "more.cues"), blocks("tutorial", "cues", "0.2.0"), strict=True):
        Path(name).write_text(text, "utf-8")
    for arguments in commands("tutorial")[1:]:  # The first makes the corpus.
        result = run(*arguments)
        assert result.exit_code == 0, result.output
    for page in ("python", "looking"):
        exec("".join(blocks(page, "python", "0.2.0")), {"__name__": "__main__"})
    assert {"first", "second", "tuned", "predictions", "token.pdf", "tree.svg"} < {
        path.name for path in Path().iterdir()
    }


def test_the_python_of_0_1_runs(tmp_path, monkeypatch, demo_corpus, has_git):
    monkeypatch.setattr("cuelang.measures.vocabulary._MEASURES", dict(vocabulary()))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_corpus, "corpus")
    for page in ("commands", "measures", "looking", "steering"):
        exec("".join(blocks(page, "python")), {"__name__": "__main__"})
    assert {"predictions.csv", "token.pdf", "tree.svg", "report.html"} < {path.name for path in Path().iterdir()}
    assert Path("cues/steering.cues").exists()

    for command in ("init -q", "add cues tuned", "-c user.name=a -c user.email=a@example.org commit -qm a"):
        subprocess.run(["git", *command.split()], check=True)
    (comparison,) = blocks("diff-and-fmt", "python")
    # The changelog's step: compare the untuned cues, as tuned ones get no verdict on their own tokens.
    names = {}
    exec(comparison.replace("tuned", "cues"), names)
    assert names["difference"].effect.test.p == 1
