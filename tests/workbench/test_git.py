import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import cuelang
from cuelang.tools.diff.revisions import read_revision
from tests.tables import table

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

LETS, CUES, TREE = Path("my cues/é.cues"), Path("my cues/b.cues"), Path("my cues/tree.cues")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(autouse=True)
def committed(git, monkeypatch):
    Path("my cues/other.cues").mkdir(parents=True)
    Path("my cues/other.cues/c.cues").write_text("not part of the rule set")
    LETS.write_text("let zone = 1 kHz to 2 kHz\n")
    CUES.write_text('weak velar "a": F2 in zone and VOT > 20 ms\nweak dental "b": F1 in zone\n')
    TREE.write_text('decide by tree: if "a": velar else: if "b": dental else: labial\n')
    Path(".gitattributes").write_text("*.cues diff=cuelang\n")
    git("config", "diff.cuelang.command", f"{shlex.quote(sys.executable)} -m cuelang diff --")
    monkeypatch.setenv("PYTHONPATH", str(Path(cuelang.__file__).parent.parent))
    monkeypatch.setenv("PYTHONUTF8", "1")
    git("add", ".")
    git("commit", "-qm", "first")


def test_a_revision_is_read_from_any_folder(monkeypatch):
    edit(CUES, "20 ms", "25 ms")
    assert [c.move.by for c in cuelang.diff("HEAD:my cues", "my cues").changes] == [5]
    assert not cuelang.diff(f"HEAD:{LETS}", LETS).changes
    monkeypatch.chdir("my cues")
    for old in ("HEAD:", "HEAD:./", "HEAD:my cues/", "HEAD:../my cues", f"HEAD:{Path.cwd()}"):
        assert [c.move.by for c in cuelang.diff(".", old).changes] == [-5]


@pytest.mark.parametrize(
    ("side", "said"),
    [
        ("HEAD~5:my cues", "no revision 'HEAD~5'"),
        ("--output=written:my cues", "no revision '--output=written'"),
        ("HEAD\nHEAD:my cues", "no revision"),
        (":my cues", "no revision ''"),
        ("HEAD:nowhere", "has no nowhere"),
        ("HEAD:../..", "has no"),
        ("HEAD:.", "no file in this folder"),
        ("HEAD:my cues/other.cues", "HEAD:my cues/other.cues/c.cues:1:1"),
    ],
)
def test_bad_revisions(side, said, git):
    with pytest.raises(cuelang.CuelangError, match=said):
        cuelang.diff(side, "my cues")
    assert not git("status", "--porcelain")


def test_outside_a_repository(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("plain"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    with pytest.raises(cuelang.CuelangError, match="no such file, and git says"):
        cuelang.diff("HEAD:a", "b")


def test_git_finds_the_record_of_each_version(git):
    def tune(boundary):
        random = np.random.default_rng(boundary)
        is_b = random.random(600) < 0.5
        x = boundary + random.normal(20 * is_b - 10, 6)
        corpus = table([f"{boundary} {i // 30}" for i in range(600)], kind=np.where(is_b, "b", "a"), x=x)
        cuelang.optimize(
            {"a.cues": "classify kind of every token", "b.cues": "weak b: `x` > <0..90 step 1>"}, corpus
        ).save("tuned")

    for boundary in (20, 60):
        tune(boundary)
        git("add", ".")
        git("commit", "-qm", "tuned")
    tune(40)
    assert "1 by more than chance" in git("diff", "HEAD~1", "HEAD", "--", "tuned/b.cues")
    git("add", ".")
    tune(41)
    assert "none by more than chance" in git("diff", "--", "tuned/b.cues")
    assert [change.beyond_chance for change in cuelang.diff("HEAD~1:tuned", "tuned").changes] == [True]
    assert "a.record.toml" in read_revision("HEAD:tuned/a.cues")


def test_the_driver_reads_a_file_with_the_rest_of_its_rule_set(git):
    edit(LETS, "2 kHz", "2.5 kHz")
    edit(CUES, 'weak dental "b": F1 in zone\n', "")
    edit(TREE, 'if "b": dental else: labial', "dental")
    of_cues, of_tree, of_lets = git("diff").split("cuelang diff ")[1:]
    assert 'cue "b" removed' in of_cues
    assert "1 change in meaning" in of_cues
    assert 'labial → dental: tokens without "a" or "b"' in of_tree
    assert "let zone = 1 kHz to [2 kHz → 2.5 kHz]" in of_lets


def test_the_driver_on_new_deleted_renamed_and_broken_files(git):
    TREE.unlink()
    git("mv", str(CUES), "my cues/moved.cues")
    Path("-new.cues").write_text("weak labial: F2 rise > 0\n")
    edit(LETS, "to 2 kHz", "to")
    git("add", ".")
    new, renamed, deleted, broken = git("diff", "--cached", "-M").split("cuelang diff ")[1:]
    assert 'cue "weak labial" added' in new
    assert renamed == "my cues/b.cues → my cues/moved.cues\nNo change in meaning.\n"
    assert '- if "a": velar' in deleted
    assert "cannot be compared" in broken
    assert "+let zone = 1 kHz to\n" in broken


def test_a_link_in_a_revision_is_followed(git, links):
    LETS.rename("shared.txt")
    LETS.symlink_to("../shared.txt")
    git("add", ".")
    git("commit", "-qm", "second")
    assert not cuelang.diff("HEAD~1:my cues", "HEAD:my cues").changes
