"""The manual's examples and links."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import cuelang
from cuelang.measures.settings import SETTINGS
from cuelang.measures.vocabulary import vocabulary

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
README = ROOT / "README.md"
MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *MANUAL]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "source", [pytest.param(block, id=f"{p.stem}-{i}") for p in PAGES for i, block in enumerate(blocks(p, "cues"))]
)
def test_examples_compile(source):
    assert cuelang.check({"example.cues": source}).rules.files[0].statements


def test_the_readmes_example_prints_what_it_shows(tmp_path, monkeypatch, demo_corpus, run):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_corpus, "corpus")
    Path("cues").mkdir()
    Path("cues/place.cues").write_text(blocks(README, "cues")[0], "utf-8")
    steps = blocks(README, "console")[0].split("$ ")[1:]
    assert len(steps) == 3
    for command, *shown in map(str.splitlines, steps):
        program, *arguments = shlex.split(command)
        printed = Path(*arguments).read_text("utf-8") if program == "cat" else run(*arguments).output
        assert [line for line in shown if line not in printed] == []


def test_the_python_examples_run(tmp_path, monkeypatch, demo_corpus):
    monkeypatch.setattr("cuelang.measures.vocabulary._MEASURES", dict(vocabulary()))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_corpus, "corpus")
    names = {"__name__": "__main__"}
    exec("".join(blocks(DOCS / "reference" / "python.md", "python")), names)
    assert names["tuned"].scores.accuracy > 0.75
    assert Path("tuned/first-paper.cues").exists()
    assert names["mine"].scores.accuracy > 0.4
    added = ["mine = pinch", "gap = F3 onset - F2 onset", "crossed = crossing rate"]
    columns = cuelang.measure_corpus(names["corpus"], add=added).columns
    assert np.allclose(columns["mine"].values, columns["gap"].values, equal_nan=True)
    assert 500 < np.median(columns["crossed"].values) < 8000


def test_the_guide_to_your_own_recordings(tmp_path, monkeypatch, demo_corpus, run):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_corpus, "audio", ignore=shutil.ignore_patterns("*.TextGrid"))
    shutil.copytree(demo_corpus, "aligned", ignore=shutil.ignore_patterns("*.wav", "*.flac", "*.csv"))
    shutil.copytree(demo_corpus, "other-corpus")
    guide = DOCS / "guides" / "own-recordings.md"
    Path("place.cues").write_text("".join(blocks(guide, "cues")), "utf-8")
    for _, *arguments in map(shlex.split, "".join(blocks(guide, "sh")).splitlines()):
        result = run(*arguments)
        assert result.exit_code == 0, result.output
    assert cuelang.evaluate("tuned", "other-corpus").scores.accuracy > 0.6
    assert Path("predictions.csv").exists() and list(Path("fixes").rglob("*.TextGrid"))


def test_the_reference_of_measures_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_measures.py"))
    page = script["PAGE"].read_text("utf-8")
    assert page == script["written"](page), "run `python scripts/write_measures.py`"
    built_in = [each.name for each in vocabulary().values() if each.function.__module__.startswith("cuelang.")]
    names = [name for name in (*built_in, *SETTINGS) if not script["SAID_ONCE"].fullmatch(name)]
    assert [name for name in names if not re.search(rf"`{name}( \[REGION])?`", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_pages_that_the_source_names_exist():
    files = [path for folder in ("cuelang", "benchmarks", "scripts") for path in (ROOT / folder).rglob("*.py")]
    files += [*ROOT.glob("cues/**/*.cues"), *ROOT.glob("editors/*/README.md")]
    named = {page for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_the_readme_lists_every_page():
    readme = README.read_text("utf-8")
    assert [page.name for page in MANUAL if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_ci_runs_the_readmes_commands_in_order_before_anything_else():
    commands = "".join(blocks(README, "sh")).splitlines()
    installs = [line for line in (ROOT / ".ci" / "run").read_text().splitlines() if "pip install" in line]
    assert len(commands) == 2
    assert installs[:2] == [f"{command} || exit" for command in commands]


@pytest.mark.parametrize(
    "folder", sorted({path.parent for path in (ROOT / "cues").rglob("*.cues")}), ids=lambda f: f.name
)
def test_the_shipped_rule_sets_compile_without_a_note(folder):
    assert cuelang.check(folder).rules.notes == ()
