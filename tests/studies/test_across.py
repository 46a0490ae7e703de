"""One rule set across corpora or styles. The tokens are simulated, so each group's true boundary is known."""

import csv
import json
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

import cuelang
from cuelang.corpus.columns import Numbers, Words
from cuelang.studies.classify import across
from cuelang.views.results import result_view
from tests.commands.test_guides import blocks
from tests.tables import study, table

WRITTEN = 'decide by vote\nweak long "late" weight 1: lag > 25 ms\n'
BY_STYLE = WRITTEN + "vary by style"


def stops(boundaries, speakers=10, paired=False, between=2, each=60, gap=30, seed=0, column="style", long=0.5, **more):
    """Each style has its boundary in ms, and each speaker's own lies about `between` ms from that."""
    random, styles = np.random.default_rng(seed), len(boundaries)
    sitting = np.repeat(np.arange(styles * speakers), each)
    style, speaker = sitting // speakers, sitting % speakers if paired else sitting
    is_long = random.random(len(style)) < np.broadcast_to(long, styles)[style]
    own = np.array(list(boundaries.values()))[style] + random.normal(0, between, styles * speakers)[speaker]
    lag = own + gap * (is_long - 0.5) + random.normal(0, 9, len(style))
    columns = {"kind": np.where(is_long, "long", "short"), column: np.array(list(boundaries))[style]}
    columns |= {"lag": Numbers(lag, "ms"), "noise": random.normal(size=len(lag)), "speaker": speaker}
    return table(**columns | more)


def compared(cues, corpus):
    """The differences of the first two groups, by aspect."""
    return {row.aspect: row for row in reversed(cuelang.evaluate(study(cues), corpus).across.differences)}


def printed(result):
    console = Console(width=80)
    with console.capture() as capture:
        console.print(result_view(result))
    return " ".join(capture.get().split())


@pytest.fixture(scope="module")
def two_corpora():
    return stops({"english": 25, "french": -5}, column="corpus")


@pytest.mark.parametrize(
    "cues",
    [
        'weak long "late": lag > <40..60 step 10> ms',
        'decide by vote\nweak long "late": lag > <auto> ms',
        'weak long "late": higher lag',
        'weak short "late": lower lag from 0 ms to 0.1 s',
        'weak exclusion short "late": 10 ms < lag',
        'weak long "late": not lag < 0 ms',
        'strong long "late": lag > <60,65> ms',
    ],
)
def test_a_boundary_is_the_cues_own_whatever_its_form_or_threshold(two_corpora, cues):
    result = cuelang.optimize(study(cues), two_corpora)
    english, french = result.group_thresholds
    assert (english.threshold, french.threshold) == pytest.approx((25, -5), abs=2)
    gap = result.across.differences[0]
    assert (gap.aspect, gap.group, gap.against, gap.over, gap.paired) == (
        "boundary",
        "french",
        "english",
        "speakers",
        0,
    )
    assert gap.interval[0] < -30 < gap.interval[1] < -20
    assert "if corpus" not in result.files["rules.cues"]
    # The tuned rules have lost their sets, and give the same.
    assert cuelang.evaluate(result.files, two_corpora).across.differences[0] == gap


def test_a_threshold_that_serves_one_node_of_a_tree_is_not_the_boundary():
    """Once "early" has taken the lowest class, "mid" parts the other two. By itself, it parts mid from the lowest."""
    random, at = np.random.default_rng(0), np.arange(3000)
    level = np.array([0, 0, 1, 2, 2])[at % 5]
    lag = Numbers(np.array([0, 40, 100])[level] + random.normal(0, 6, 3000), "ms")
    corpus = table(
        at // 100, kind=np.array(["low", "mid", "top"])[level], lag=lag, corpus=np.where(at < 1500, "a", "b")
    )
    cues = 'weak low "early": lag < <10..30 step 5> ms\nweak mid "mid": lag > <10..90 step 5> ms'
    result = cuelang.optimize(study(cues), corpus, first=["early"])
    assert result.thresholds[1].value > 55
    assert [row.threshold for row in result.group_thresholds if row.cue == "mid"] == pytest.approx([20, 20], abs=6)


def test_each_end_of_a_range_has_a_boundary():
    random, at = np.random.default_rng(0), np.arange(4000)
    x, is_second = random.uniform(0, 100, 4000), at >= 2000
    kind = np.where((x > 30) & (x < 60 + 20 * is_second), "inner", "outer")
    corpus = table(at // 200, kind=kind, x=x, corpus=np.where(is_second, "b", "a"))
    found = cuelang.optimize(study("weak inner: x in 25 to 70"), corpus)
    assert [row.measure for row in found.group_thresholds[::2]] == ["x, low end", "x, high end"]
    assert [row.threshold for row in found.group_thresholds] == pytest.approx([30, 30, 60, 80], abs=2)


@pytest.mark.parametrize("body", ["lag > 25 ms and side is left", "higher lag from 0 ms to 50 ms where side is left"])
def test_tokens_that_a_number_does_not_decide_or_that_lack_a_value_do_not_move_its_boundary(body):
    corpus = stops({"a": 25, "b": 25}, each=200)
    at, lag = np.arange(len(corpus)), corpus.columns["lag"].values
    is_right = (at >= 2000) & (at % 2 == 0)
    lag = np.where(is_right, lag + 40, np.where((at >= 2000) & (at % 3 == 0), np.nan, lag))
    columns = {"lag": Numbers(lag, "ms"), "side": Words(is_right.astype(int), ("left", "right"))}
    cues = f"decide by vote\nvary by style\nweak long weight 1: {body}"
    gap = compared(cues, replace(corpus, columns=corpus.columns | columns))["boundary"]
    assert (gap.value_against, gap.value) == pytest.approx((25, 25), abs=2.5)


def test_what_cannot_be_found_is_unknown_and_says_why():
    corpus = stops({"a": 25, "flat": 25, "reversed": 25, "unmeasured": 25})
    style, lag = corpus.columns["style"], corpus.columns["lag"].values
    lag = np.choose(style.codes, [lag, 9 * corpus.columns["noise"].values, -lag, np.nan])
    result = cuelang.evaluate(study(BY_STYLE), replace(corpus, columns=corpus.columns | {"lag": Numbers(lag, "ms")}))
    assert [row.lacking for row in result.group_thresholds] == [None, "none", "none", "too few"]
    assert result.across.coverage[-1].coverage is None and result.group_weights[-1].weight.weight is None
    assert {row.beyond_chance for row in result.across.differences if row.aspect == "boundary"} == {None}


def test_coverage_and_values_are_those_of_each_groups_tokens(two_corpora):
    found = cuelang.evaluate(study(WRITTEN), two_corpora).as_json()
    columns = two_corpora.columns
    own = columns["lag"].values[columns["corpus"].among(["french"]) & columns["kind"].among(["long"])]
    assert found["group_coverage"][1]["coverage"] == pytest.approx((own > 25).mean())
    (row,) = (row for row in found["group_values"] if (row["group"], row["class"]) == ("french", "long"))
    assert [row[key] for key in ("p25", "median", "p75")] == pytest.approx(np.quantile(own, [0.25, 0.5, 0.75]))
    assert (row["tokens"], row["unit"]) == (len(own), "ms")


def test_a_trees_cues_are_weighed_as_if_they_voted(two_corpora):
    tree, vote = (
        cuelang.optimize(study(f"decide by {by}\nweak long: lag > 10 ms"), two_corpora) for by in ("tree", "vote")
    )
    weights = [[row.weight.weight for row in each.group_weights] for each in (tree, vote)]
    assert len(weights[0]) == 2 and weights[0] == pytest.approx(weights[1], abs=0.02)


def test_speakers_in_both_styles_are_compared_with_themselves():
    corpus = stops({"read": 25, "talk": 31}, paired=True, between=14, each=200)
    paired = compared(BY_STYLE, corpus)
    strangers = Words.of(str(at // 200) for at in range(len(corpus)))
    unpaired = compared(BY_STYLE, replace(corpus, speaker=strangers))
    for aspect in ("boundary", "coverage"):
        assert paired[aspect].difference == unpaired[aspect].difference
        assert (paired[aspect].paired, paired[aspect].beyond_chance, unpaired[aspect].beyond_chance) == (
            10,
            True,
            False,
        )


def numbers_from_r(script):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True)
    return tuple(map(float, done.stdout.split()))


def test_the_interval_of_a_paired_difference_in_coverage_is_that_of_r():
    hits = np.random.default_rng(0).integers(20, 90, (2, 8))
    at = np.arange(1600)
    lag = np.r_[np.where(at % 100 < hits.ravel()[at // 100], 40.0, 10), np.zeros(1600)]
    columns = {"kind": np.repeat(["long", "short"], 1600), "style": np.tile(np.repeat(["a", "b"], 800), 2)}
    gap = compared(BY_STYLE, table(np.tile(at // 100 % 8, 2), lag=Numbers(lag, "ms"), **columns))["coverage"]
    a, b = (f"c({', '.join(map(str, row / 100))})" for row in hits)
    assert gap.interval == pytest.approx(numbers_from_r(f"cat(t.test({b}, {a}, paired = TRUE)$conf.int)"), abs=1e-5)


WEIGHTS_IN_R = """
tokens <- read.csv("%s")
fit <- function(rows, ...) coef(glm(long ~ style * late, binomial, rows, ...))
whole <- fit(tokens)
margin <- function(steps) {
  without <- function(one) fit(tokens[tokens$speaker != one, ], start = whole, maxit = steps)
  shifts <- (sapply(unique(tokens$speaker), without) - whole)["styleb:late", ]
  n <- length(shifts)
  qt(0.975, n - 1) * sqrt((n - 1) / n * sum(shifts^2))
}
cat(whole["styleb:late"], margin(1), margin(25))
"""


def test_a_difference_in_weight_is_that_of_rs_glm_and_its_jackknife(tmp_path):
    corpus = stops({"a": 25, "b": 33}, speakers=20, paired=True, between=9, each=80, gap=20)
    columns = corpus.columns
    long, late = columns["kind"].among(["long"]).astype(int), (columns["lag"].values > 25).astype(int)
    rows = zip(corpus.speaker.tolist(), columns["style"].tolist(), long, late, strict=True)
    (tmp_path / "a.csv").write_text("speaker,style,long,late\n" + "".join("{},{},{},{}\n".format(*row) for row in rows))
    gap = compared(BY_STYLE, corpus)["weight"]
    difference, of_one_step, of_whole_fits = numbers_from_r(WEIGHTS_IN_R % (tmp_path / "a.csv").as_posix())
    margin = gap.interval[1] - gap.difference
    # cuelang takes one Newton step for each speaker who is left out, and does not fit again to the end.
    assert (gap.difference, margin) == pytest.approx((difference, of_one_step), abs=0.003)
    assert margin == pytest.approx(of_whole_fits, rel=0.1)


@pytest.mark.parametrize(
    "options",
    [{"speakers": 3, "between": 8}, {"speakers": 6, "gap": 90}, {"long": (0.85, 0.2)}, {"paired": True, "between": 8}],
    ids=["three speakers", "a gap between the classes", "another mix of classes", "paired"],
)
def test_equal_groups_are_seldom_said_to_differ(options):
    runs = [compared(BY_STYLE, stops({"a": 25, "b": 25}, seed=seed, **options)) for seed in range(15)]
    verdicts = [row.beyond_chance for run in runs for row in run.values()]
    assert verdicts.count(False) >= 30 and verdicts.count(True) <= 3


def test_one_talkative_speaker_makes_no_finding():
    corpus = stops({"a": 25, "b": 25}, speakers=20, each=30)
    at = np.arange(len(corpus))
    is_hers = at >= 750  # She has three quarters of the second style's tokens, and a boundary of her own.
    lag = Numbers(corpus.columns["lag"].values + 20 * is_hers, "ms")
    speaker = Words.of(np.where(is_hers, "her", corpus.speaker.tolist()).tolist())
    found = compared(BY_STYLE, replace(corpus, speaker=speaker, columns=corpus.columns | {"lag": lag}))
    assert found["boundary"].difference > 12
    assert not any(row.beyond_chance for row in found.values())


@pytest.mark.parametrize("name", ["june", None])
def test_the_intervals_of_one_speaker_are_over_her_words_and_say_so(two_corpora, name):
    is_french = two_corpora.columns["corpus"].among(["french"])
    speaker = Words.of(
        name if own else other for own, other in zip(is_french, two_corpora.speaker.tolist(), strict=True)
    )
    words = Words.of(f"w{at % 40}" for at in range(len(speaker.codes)))
    result = cuelang.evaluate(study(WRITTEN), replace(two_corpora, speaker=speaker, context={"word": words}))
    assert [size.over for size in result.across.sizes] == ["speaker", "word"]
    gap = result.across.differences[0]
    assert gap.over == "words and speakers" and gap.interval[0] < -30 < gap.interval[1] < -20
    assert "There the intervals only allow for variation between words, so a difference may not hold" in printed(result)


@pytest.mark.parametrize(
    ("column", "other", "is_kept_apart"), [("corpus", -5, True), ("corpus", 25, False), ("dialect", -5, False)]
)
def test_a_corpus_of_one_voice_gets_its_own_threshold_but_a_dialect_of_one_does_not(column, other, is_kept_apart):
    corpus = stops({"many": 25, "one": other}, column=column)
    speaker = np.where(corpus.columns[column].among(["one"]), "june", corpus.speaker.tolist())
    words = Words.of(f"w{at % 40}" for at in range(len(corpus)))
    corpus = replace(corpus, speaker=Words.of(speaker.tolist()), context={"word": words})
    result = cuelang.optimize(study(f"vary by {column}\nweak long: lag > <-20..40 step 5> ms"), corpus)
    assert (f"lag > (25 ms if {column} is many else -5 ms)" in result.files["rules.cues"]) == is_kept_apart
    assert [row.kept_apart for row in result.across.thresholds] == [is_kept_apart] * 2


def test_a_few_groups_are_compared_in_pairs_and_many_with_the_others():
    def pairs(**boundaries):
        result = cuelang.evaluate(study(BY_STYLE), stops(boundaries))
        rows = [row for row in result.across.differences if row.aspect == "boundary"]
        return result, {(row.group, row.against): row.beyond_chance for row in rows}

    result, found = pairs(a=25, b=25, c=45)
    assert found == {("b", "a"): False, ("c", "a"): True, ("c", "b"): True}
    assert "late boundary (ms) c a +" in printed(result)
    _, found = pairs(a=25, b=25, c=25, d=25, e=45)
    assert list(found) == [(name, "the others") for name in "abcde"] and found["e", "the others"]


def test_one_corpus_is_not_compared_and_neither_are_speakers_folders(monkeypatch, two_corpora):
    monkeypatch.setattr(across, "_Comparer", None)
    assert cuelang.optimize(study("weak long: lag > <20,30> ms"), stops({"a": 25}, column="corpus")).across.topics == []
    assert (
        cuelang.evaluate(study(WRITTEN), replace(two_corpora, speaker=two_corpora.columns["corpus"])).across.topics
        == []
    )


def test_two_folders_through_the_command_line(demo_corpus, tmp_path, run):
    for number, speaker in enumerate(sorted(demo_corpus.glob("speaker0[1-4]"))):
        shutil.copytree(speaker, tmp_path / ("north", "south")[number // 2] / speaker.name)
    (tmp_path / "a.cues").write_text('classify voicing of stop before vowel\nweak voiceless "VOT": VOT > <10,20> ms')
    inputs = tmp_path / "a.cues", tmp_path / "north", tmp_path / "south", "--jobs", 1
    said = run("optimize", *inputs, "-o", tmp_path / "tuned", "--csv", tmp_path / "tables").output
    assert "Cues by corpus: south against north" in said and "Values by corpus" in said
    rows = list(csv.DictReader((tmp_path / "tables" / "group_differences.csv").read_text("utf-8-sig").splitlines()))
    stored = json.loads(run("evaluate", tmp_path / "tuned", *inputs[1:], "--json").stdout)["group_differences"]
    assert [row["aspect"] for row in rows] == ["boundary", "coverage", "weight"]
    assert [float(row["difference"]) for row in rows] == pytest.approx([row["difference"] for row in stored], abs=0.05)
    run("report", *inputs, "-o", tmp_path / "a.html", "--errors", 0)
    assert "“VOT” by corpus" in (tmp_path / "a.html").read_text("utf-8")


def test_the_report_draws_each_groups_classes_and_boundary(two_corpora):
    report = cuelang.report(study('weak long "late": higher lag'), two_corpora, errors=0)
    values, coverage, weights = report.topics[0].charts
    assert [(row.heading, row.label) for row in values.rows] == [
        (group, label) for group in ("english", "french") for label in ("long", "short", "boundary")
    ]
    assert [row.value for row in values.rows] == pytest.approx([40, 10, 25, 10, -20, -5], abs=2.5)
    assert "beyond chance" in values.caption
    assert (coverage.title, weights.title) == ("Coverage by corpus", "Weights by corpus")


def test_the_guide_shows_what_its_commands_print(corpora, tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    Path("voicing.cues").write_text(blocks("across", "cues"), "utf-8")
    said = ""
    for _, *arguments in map(shlex.split, blocks("across", "sh").splitlines()):
        result = run(*(corpora / each if each in ("english", "french") else each for each in arguments))
        assert result.exit_code == 0, result.output
        said += result.output
    said = " ".join((said + Path("tuned/voicing.cues").read_text("utf-8")).split())
    shown = [" ".join(line.split()) for line in blocks("across", "text").splitlines()]
    assert [line for line in shown if line not in said] == []
    assert Path("figures/long-vot-by-corpus.pdf").exists()

    # A graded cue on all stops finds the difference too. That is tested here, as the corpora are measured by now.
    cues = {"a.cues": "classify voicing of stop before vowel\nweak voiceless: higher VOT"}
    gap = cuelang.optimize(cues, [corpora / "english", corpora / "french"]).across.differences[0]
    assert (gap.value_against, gap.value) == pytest.approx((22, -6), abs=5) and gap.beyond_chance
