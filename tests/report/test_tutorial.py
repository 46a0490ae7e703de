"""Follows docs/tutorial.md to the letter, and checks what it tells the reader to expect."""

import re
import shlex
import shutil
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text("utf-8")


def test_the_tutorial(run, demo_corpus, tmp_path, monkeypatch):
    shutil.copytree(demo_corpus, tmp_path / "practice" / "corpus")  # what `demo` would spend seconds on
    monkeypatch.chdir(tmp_path)
    said, shown = {}, []
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL):
        if kind == "cues":
            Path("more.cues" if said.get("optimize") else "my.cues").write_text(block, "utf-8")
            continue
        if kind == "text":
            shown.append(block)
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "cd":
                monkeypatch.chdir(*arguments)
                continue
            result = run(*arguments)
            assert program == "cuelang" and result.exit_code == 0, result.output
            said.setdefault(arguments[0], []).append(result.stdout)

    assert list(said) == ["demo", "check", "optimize", "report", "explain", "diff", "refine"]
    quoted = {
        "check": ["No mistakes"],
        "optimize": ["chosen", "Held-out accuracy"],
        "diff": ['cue "faint burst" added', "is more than chance"],
    }
    for command, phrases in quoted.items():
        assert all(f"`{phrase}`" in TUTORIAL and phrase in said[command][0] for phrase in phrases)
    before, after = (float(re.search(r"Held-out accuracy ([\d.]+)%", text)[1]) for text in said["optimize"])
    right = dict(re.findall(r"^(\w+)(?: +\d+){3} +(\d+)%", said["optimize"][0], re.MULTILINE))
    assert after > before and min(right, key=lambda name: int(right[name])) == "labial"
    assert "<1..5" in Path("my.cues").read_text("utf-8") and "decide by tree" in Path("first/my.cues").read_text(
        "utf-8"
    )
    Path("my.cues").write_text(Path("my.cues").read_text("utf-8").replace("centroid", "centriod"), "utf-8")
    sources = [run("check", "my.cues").output, said["optimize"][0], said["optimize"][0]]
    sources += [Path("first/my.cues").read_text("utf-8"), said["optimize"][1], *said["diff"], *said["refine"] * 2]
    for block, source in zip(shown, sources, strict=True):
        # A blank line in the tutorial may stand for lines that it leaves out.
        for paragraph in block.split("\n\n"):
            assert paragraph in re.sub(" +\n", "\n", source)
    assert "<audio" in Path("report.html").read_text("utf-8") and Path("token.png").is_file()


def test_the_notebook_examples_run(demo_corpus, untuned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_corpus, "corpus")
    Path("cues").mkdir()
    Path("cues/tree.cues").write_text(untuned["tree.cues"])
    guide = (DOCS / "guides" / "looking.md").read_text("utf-8")
    exec("".join(re.findall(r"^```python\n(.*?)^```", guide, re.M | re.S)), {})
    assert {path.name for path in Path().iterdir()} > {"token.pdf", "tree.svg", "predictions", "report.html"}
