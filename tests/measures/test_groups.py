"""`measure --by`, `--summary` and `--long`."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest

import cuelang
from cuelang.learn.speaker_means import Pairing, SpeakerMeans, difference_of
from tests.tables import table

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def design(both, only_a, only_b, seed=0):
    """Rows of speaker, style and value. Speakers differ widely, say unlike amounts, and are 10 higher in style b."""
    random, rows = np.random.default_rng(seed), []
    for number, styles in enumerate(["ab"] * both + ["a"] * only_a + ["b"] * only_b):
        level = random.normal(100, 20)
        for style in styles:
            rows += [
                (f"s{number}", style, x) for x in random.normal(level + 10 * (style == "b"), 5, random.integers(1, 30))
            ]
    return rows


def records(rows, **options):
    speaker, style, lag = zip(*rows, strict=True)
    corpus = table(speaker=speaker, style=style, lag=np.array(lag, float))
    return cuelang.compare_groups(corpus, "style", **options).comparisons[0].records()


def test_a_talkative_speaker_counts_once():
    (group,) = records([("ann", "a", 10)] * 100 + [("bob", "a", 20), ("cy", "a", 30), ("cy", "a", np.nan)])
    assert [group[key] for key in ("speakers", "tokens", "unknown", "mean", "sd")] == [3, 102, 1, 20, 10]
    assert (group["low"], group["high"]) == pytest.approx((-4.8414, 44.8414), abs=1e-4)


R_CHECK = """
t <- read.csv("t.csv")
m <- tapply(t$lag, list(t$speaker, t$style), mean)
a <- m[, "a"]; b <- m[, "b"]; both <- !is.na(a + b)
paired <- function() t.test(b[both], a[both], paired = TRUE)
apart <- function() t.test(b[!both], a[!both])
combined <- function() {
  x <- paired(); y <- apart()
  precision <- 1 / c(x$stderr, y$stderr)^2; w <- precision / sum(precision); df <- c(x$parameter, y$parameter)
  centre <- sum(w * c(x$estimate, -diff(y$estimate)))
  error <- sqrt((1 + 4 * sum(w * (1 - w) / df)) / sum(precision)); freedom <- 1 / sum(w^2 / df)
  list(conf.int = centre + c(-1, 1) * qt(0.975, freedom) * error, p.value = 2 * pt(-abs(centre / error), freedom))
}
found <- %s()
cat(format(c(t.test(b)$conf.int, found$conf.int, found$p.value), digits = 12))
"""


@needs_r
@pytest.mark.parametrize(
    ("counts", "test"),
    [((0, 7, 4), "apart"), ((6, 0, 0), "paired"), ((9, 1, 3), "paired"), ((1, 4, 6), "apart"), ((6, 5, 8), "combined")],
)
def test_the_summary_has_rs_intervals(tmp_path, run, counts, test):
    lines = [f"{speaker},{style},{value}" for speaker, style, value in design(*counts)]
    (tmp_path / "t.csv").write_text("\n".join(["speaker,style,lag", *lines]))
    assert run("measure", tmp_path / "t.csv", "--by", "style", "--summary", tmp_path / "s.csv").exit_code == 0
    told = subprocess.run(
        ["Rscript", "-"], input=R_CHECK % test, cwd=tmp_path, capture_output=True, text=True, check=True
    )
    row = rows_of(tmp_path / "s.csv")[1]
    ours = [float(row[key]) for key in ("low", "high", "difference_low", "difference_high", "p")]
    assert ours == pytest.approx(list(map(float, told.stdout.split())), abs=1e-6)


def test_a_voice_that_is_missing_from_one_group_does_not_move_the_difference():
    rows = design(10, 0, 0)
    whole, with_stray = records(rows)[1], records([*rows, ("low", "b", -500)])[1]
    assert with_stray["mean"] < whole["mean"] - 40
    assert (with_stray["difference"], with_stray["paired"]) == (whole["difference"], 10)
    assert 7 < whole["difference_low"] < 10 < whole["difference_high"] < 13


@pytest.mark.parametrize(
    ("counts", "pairing"), [((0, 3, 3), Pairing.APART), ((6, 0, 0), Pairing.PAIRED), ((10, 5, 5), Pairing.BOTH)]
)
def test_about_one_in_twenty_differences_that_are_not_there_is_found(counts, pairing):
    both, only_a, _ = counts
    random, everyone, found = np.random.default_rng(0), np.arange(sum(counts)), 0
    for _ in range(1000):
        levels = random.normal(0, 2, len(everyone))
        groups = everyone[: both + only_a], np.delete(everyone, slice(both, both + only_a))
        difference = difference_of(*(SpeakerMeans.of(random.normal(levels[each]), each) for each in groups))
        found += difference.estimate.p < 0.05
    assert difference.pairing is pairing and 25 <= found <= 70


def test_one_speaker_or_unknown_speakers_give_no_interval():
    for speaker in ("ann", None):
        _, other = records([(speaker, style, value) for style, value in zip("aabb", (1, 3, 5, 9), strict=True)])
        assert [other[key] for key in ("speakers", "mean", "low", "difference", "p")] == [1, 7, None, 5, None]


def test_the_baseline_comes_first():
    first, second = records(design(4, 0, 0), baseline="B")
    assert (first["style"], first["difference"], second["style"]) == ("b", None, "a") and second["difference"] < 0
    with pytest.raises(cuelang.CuelangError, match="no token is in a group 'c'; the groups are a, b"):
        records(design(4, 0, 0), baseline="c")


def test_numbered_groups_stay_apart_and_a_condition_gives_a_share():
    corpus = table(speaker=[*"abcdef"] * 2, session=np.repeat([1.0, 2, 3, 4, 5, 10], 2), lag=np.arange(12.0))
    found = cuelang.compare_groups(corpus, "session", add=["late = lag > 4"]).comparisons[0].records()
    assert [(row["session"], row["mean"]) for row in found] == list(
        zip(["1", "2", "3", "4", "5", "10"], [0, 0, 0.5, 1, 1, 1], strict=True)
    )


def test_groups_with_other_mixes_of_phones_are_warned_of_and_compared_within_each():
    random = np.random.default_rng(0)
    said = [(f"s{n}", "ab"[n % 2], phone) for n in range(12) for phone in ("pppk", "pkkk")[n % 2]]
    speaker, style, phone = zip(*said, strict=True)
    corpus = table(speaker, phone, style=style, lag=random.normal(np.where(np.array(phone) == "k", 60, 20), 2))
    (notice,) = cuelang.compare_groups(corpus, "style").notices
    assert "b has another mix of phones than a, which alone would move lag by about 20" in notice.message
    within = cuelang.compare_groups(corpus, "style", within="phone")
    assert (within.notices, within.tested, within.found) == ((), 2, 0)
    assert not cuelang.compare_groups(corpus, "phone").notices


def test_the_summary_is_of_the_token_table(small_corpus, tmp_path, run):
    tokens, summary = tmp_path / "t.csv", tmp_path / "s.csv"
    result = run("measure", small_corpus, "-o", tokens, "--by", "gender", "--summary", summary, "--json")
    rows = rows_of(summary)
    assert list(rows[0])[:8] == ["measure", "gender", "speakers", "tokens", "mean", "low", "high", "difference"]
    assert {row["measure"] for row in rows} <= rows_of(tokens)[0].keys()
    women, men = (row for row in rows if row["measure"] == "f0_Hz")
    own = [row for row in rows_of(tokens) if row["gender"] == "male" and row["f0_Hz"]]
    means = [np.mean([float(row["f0_Hz"]) for row in own if row["speaker"] == f"speaker0{n}"]) for n in (2, 4)]
    assert (men["speakers"], men["tokens"], women["difference"]) == ("2", str(len(own)), "")
    assert float(men["mean"]) == pytest.approx(np.mean(means))
    assert float(men["difference"]) == pytest.approx(float(men["mean"]) - float(women["mean"]))
    assert len(json.loads(result.stdout)["by"]["gender"]) == len(rows)
    run("measure", tokens, "--by", "gender", "--add", "f0", "--summary", summary)
    assert rows_of(summary) == [women, men]


def test_several_comparisons_share_a_summary(small_corpus, tmp_path, run):
    run("measure", small_corpus, "--add", "VOT", "--by", "gender", "--by", "voicing", "--summary", tmp_path / "s.csv")
    assert [(row["gender"], row["voicing"], row["paired"]) for row in rows_of(tmp_path / "s.csv")] == [
        ("female", "", ""),
        ("male", "", "0"),
        ("", "voiced", ""),
        ("", "voiceless", "4"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "name the table to write"),
        ("--summary s.csv", "need --by"),
        ("--by gender --summary t.csv -o t.csv", "both name"),
        ("--by gender --summary corpus/speakers.csv", "so it is kept"),
        ("--by gender --within gender", "nothing to compare"),
        ("--by gender --add word", "no number to compare"),
        ("--long -o t.csv --add F2", "needs a measure at several time points"),
        ("--long -o t.csv --add F2_at_<1,2>ms --add F1_at_<1,2>%", "in % or all in ms"),
    ],
)
def test_mistakes(small_corpus, run, monkeypatch, options, message):
    monkeypatch.chdir(small_corpus.parent)
    result = run("measure", "corpus", *(word.replace("_", " ") for word in options.split()))
    assert result.exit_code and message in " ".join(result.stderr.split())
    assert [path.name for path in small_corpus.parent.iterdir()] == ["corpus"]


def test_a_long_table_has_the_wide_ones_values(small_corpus, tmp_path, run):
    add = ["F2 at <0,50,80> %", "open = F1 at <50,65> % > 500 Hz", "band = vowel level at <0,50> % above <1,2> kHz"]
    options = [word for each in add for word in ("--add", each)]
    for name, more in (("wide.csv", []), ("long.csv", ["--long"])):
        assert run("measure", small_corpus, "--tokens", "a", *options, *more, "-o", tmp_path / name).exit_code == 0
    wide, long = rows_of(tmp_path / "wide.csv"), rows_of(tmp_path / "long.csv")
    assert len(long) == 4 * len(wide) > 0
    for number, token in enumerate(wide):
        rows = long[4 * number : 4 * number + 4]
        assert [(row["token"], float(row["time_pct"])) for row in rows] == [
            (str(number + 1), t) for t in (0, 50, 65, 80)
        ]
        assert [row["F2_track_Hz"] for row in rows] == [
            token["F2_onset_Hz"],
            token["F2_at_50pct_Hz"],
            "",
            token["F2_at_80pct_Hz"],
        ]
        assert [row["open"] for row in rows] == ["", token["open_50"], token["open_65"], ""]
        assert rows[1]["band_2_dB"] == token["band_50_2_dB"]
        assert {(row["F2_Hz"], row["F2_onset_Hz"]) for row in rows} == {(token["F2_Hz"], token["F2_onset_Hz"])}
    assert "F2_at_80pct_Hz" not in long[0]
    assert len(cuelang.read_corpus(tmp_path / "wide.csv")) == len(wide)


def test_a_long_table_reads_back_as_its_tokens(small_corpus, tmp_path):
    measured = cuelang.measure_corpus(small_corpus, add=["F2 = F2 at <10,20,30> ms"], long=True)
    measured.write(tmp_path / "t.csv")
    table = cuelang.read_corpus(tmp_path / "t.csv")
    assert {"time_ms", "my_F2_Hz"} <= rows_of(tmp_path / "t.csv")[0].keys()
    assert table.columns["F2"].values == pytest.approx(measured.columns["F2"].values, nan_ok=True)
