"""Whether a score is held out, as every view tells it."""

import json
import re
from html import unescape

import numpy as np
import pytest

import cuelang
from cuelang.studies.verdict import Edits, Standing
from cuelang.views.pages.report import report_html, report_summary
from tests.report.runs import KIND, LAG, RELEASED, lags, tuned

VOTE = KIND + 'let late = lag\nweak b "ramp": higher relative(late) where group is f\nweak a "quiet": noise > <0,1>\n'


def tiles(page):
    """The text of each box at the top of a page."""
    row = re.search(r'<div class="tiles">(.*?)\n</div>', page, re.DOTALL)[1]
    return [unescape(" ".join(re.sub("<[^>]*>", " ", tile).split())) for tile in re.findall("<div.*?</div>", row)]


@pytest.fixture(scope="module")
def part_and_whole(tmp_path_factory):
    """A table of 400 tokens, three quarters of them `a`, and one with 600 more, all `b`."""
    folder, random = tmp_path_factory.mktemp("tables"), np.random.default_rng(0)
    kinds = [*("a" if at % 4 else "b" for at in range(400)), *["b"] * 600]
    rows = [f"s{at // 50},{kind},{random.normal(kind == 'b', 0.7) - 0.5:.4f}" for at, kind in enumerate(kinds)]
    for name, size in (("part", 400), ("whole", 1000)):
        (folder / f"{name}.csv").write_text("\n".join(["speaker,kind,lag", *rows[:size]]))
    return folder / "part.csv", folder / "whole.csv"


def test_a_recorded_score_stands_beside_its_own_baseline_and_count(part_and_whole):
    part, whole = part_and_whole
    optimized = cuelang.optimize({"a.cues": LAG}, part)
    report = cuelang.report(optimized.files, whole, errors=0)
    assert report.result.verdict.standing is Standing.PARTLY_TRAINING
    page = report_html(report)
    score, baseline, count = tiles(page)
    assert score.startswith(f"{optimized.scores.accuracy:.1%} held-out accuracy")
    assert (baseline, count) == ("75.0% baseline always guessing a", "400 tokens when the rules were tuned")
    assert "Always guessing b gets 70.0%. 1,000 tokens of 20 speakers." in page and "Quote the first figure" in page
    assert "400 tokens" in report_summary(report) and "on 400 tokens" in report.headline()


def test_after_an_edit_no_view_gives_the_old_score(run, part_and_whole, tmp_path):
    part, _ = part_and_whole
    optimized = cuelang.optimize({"a.cues": LAG}, part)
    old, path = f"{optimized.scores.accuracy:.1%}", tmp_path / "tuned" / "a.cues"
    optimized.save(tmp_path / "tuned")
    path.write_text(re.sub(r"lag > \S+\n", "lag > -1\n", optimized.files["a.cues"]))
    report = cuelang.report(path, part, errors=0)
    assert report.scores.accuracy < optimized.scores.accuracy - 0.1 and report.lead.standing is Standing.TRAINING
    page = report_html(report).partition('<section id="rules">')[0]  # the rules' own comments follow
    screen = " ".join(run("evaluate", path, part).stdout.split())
    for view in (page, screen, report_summary(report), cuelang.evaluate(path, part)._repr_html_()):
        assert "have been edited since" in view and "Quote" not in view
        assert f"scored {old}" not in view and "held-out accuracy" not in view
    assert json.loads(run("evaluate", path, part, "--json").stdout)["standing"] == "training"


@pytest.mark.parametrize(
    ("cues", "old", "new", "edits"),
    [
        (LAG, "classify", "# Mine.\n\nclassify", Edits.NONE),
        (LAG, '"late"', '"later"', Edits.NONE),
        (LAG, "lag > 0\n", "0.0 < lag\n", Edits.NONE),
        (LAG, "lag > 0\n", "lag >= 0\n", Edits.EDITED),
        (LAG, '"late": b', '"late": a', Edits.EDITED),
        (LAG, "every token", "every token where noise < 9", Edits.EDITED),
        (LAG, "classify", "set near width = 100 Hz\nclassify", Edits.EDITED),
        (VOTE, '"ramp"', '"slope"', Edits.NONE),
        (VOTE, '"ramp" weight ', '"ramp" weight 1', Edits.EDITED),
        (VOTE, 'weak a "quiet"', 'weak exclusion a "quiet"', Edits.EDITED),
        (VOTE, 'weak b "ramp"', 'weak a "ramp"', Edits.EDITED),
        (VOTE, "group is f", "group is m", Edits.EDITED),
        (VOTE, "late = lag", "late = noise", Edits.EDITED),
        (VOTE, r"(unknown \S+ )?where", "unknown 0.95 where", Edits.EDITED),
        (VOTE, r": mean \S+,", ": mean 3,", Edits.EDITED),
    ],
)
def test_only_a_change_of_meaning_is_an_edit(cues, old, new, edits):
    files = tuned(cues, lags())
    changed = {**files, "a.cues": re.sub(old, new, files["a.cues"])}
    assert changed != files and cuelang.evaluate(files, lags()).verdict.edits is Edits.NONE
    assert cuelang.evaluate(changed, lags()).verdict.edits is edits


def test_rules_mean_the_same_from_a_folder_and_on_a_table_of_their_tokens(small, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "shared.cues").write_text("let height = burst centroid\n")
    (tmp_path / "study" / "a.cues").write_text('use "../shared.cues"\nweak dental: height > <2,3> kHz\n')
    cuelang.optimize(tmp_path / "study", small).save(tmp_path / "tuned")
    cuelang.measure_corpus(small, cues=tmp_path / "tuned").write(tmp_path / "tokens.csv")
    for corpus in (small, tmp_path / "tokens.csv"):
        verdict = cuelang.evaluate(tmp_path / "tuned", corpus).verdict
        assert (verdict.standing, verdict.edits, verdict.can_be_quoted) == (Standing.TRAINING, Edits.NONE, True)
    (used,) = (tmp_path / "tuned").glob("*/shared.cues")
    used.write_text("let height = burst maximum\n")
    assert cuelang.evaluate(tmp_path / "tuned", small).verdict.edits is Edits.EDITED


@pytest.mark.parametrize(
    ("rules", "score"),
    [("0.1.0/tuned/tree", None), ("0.2.0/tuned/columns", "72.7%")],
)
def test_an_earlier_releases_score_is_shown_but_not_vouched_for(rules, score):
    report = cuelang.report(RELEASED / rules, RELEASED / "0.1.0" / "tokens.csv", errors=0)
    page = report_html(report)
    assert report.result.verdict.edits is Edits.UNKNOWN and "Quote" not in page
    assert f"cannot be checked for rules that were tuned by cuelang {rules[:5]}" in page
    figure, count = tiles(page)  # those releases recorded no baseline
    assert figure.startswith(score or "") and "held-out accuracy" in figure and count.startswith("384 tokens")


@pytest.mark.parametrize("first", [(), ("late",)])
def test_a_steered_score_is_not_one_to_quote(first):
    optimized = cuelang.optimize({"a.cues": LAG}, lags(), first=first)
    again = cuelang.report(optimized.files, lags(), errors=0)
    assert optimized.verdict.can_be_quoted == again.result.verdict.can_be_quoted == (not first)
    assert ("Quote" in report_html(again)) == (not first)
