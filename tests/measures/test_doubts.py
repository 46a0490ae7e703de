"""Which values are doubted, why, and what a doubt may be used for."""

import csv
import subprocess
import sys

import numpy as np
import pytest

import cuelang
from cuelang.errors import CueError
from tests.measures.test_corrections import relabel


def rename(said, old, new):
    grid = said.path.with_suffix(".TextGrid")
    grid.write_text(grid.read_text("utf-8").replace(f'"{old}"', f'"{new}"'), "utf-8")


def test_a_clear_token_is_hardly_doubted_and_has_no_reason(say):
    table = cuelang.measure_corpus(say("ta ke to", vot=0.06).path).columns
    assert (table["VOT doubt"].values > 0).all() and (table["VOT doubt"].values < 0.02).all()
    assert table["VOT doubt reason"].tolist() == [None] * 3
    assert table["voicing source"].tolist() == table["formant source"].tolist() == ["detected"] * 3


def test_noise_that_drowns_a_burst_is_the_reason(say):
    table = cuelang.measure_corpus(say("ta ti tu ka ki ku", vot=0.05, snr=10).path).columns
    known = ~np.isnan(table["VOT"].values)
    assert np.mean(table["VOT doubt"].values[known]) > 0.1
    assert "faint or double burst" in table["VOT doubt reason"].tolist()


def test_a_value_that_contradicts_its_label_is_doubted_but_not_changed(say):
    said = say("ba da", closure=0.12, vot=-0.08)
    before = cuelang.measure_corpus(said.path).columns
    rename(said, "d", "t")
    after = cuelang.measure_corpus(said.path).columns
    assert after["VOT"].values.tolist() == before["VOT"].values.tolist()
    assert before["VOT doubt"].values[1] < 0.3 and after["VOT doubt"].values[1] > 0.7
    assert after["VOT doubt reason"].tolist()[1] == "voiceless stop with a lead"


def test_an_unknown_value_has_no_doubt(say):
    table = cuelang.measure_corpus(say("ta ki pu", released=False, vot=0.0).path).columns
    assert np.isnan([table["VOT"].values, table["VOT doubt"].values]).all()


def test_what_a_person_confirms_is_not_doubted(say, tmp_path):
    said, fixes = say("pa ti ku", vot=0.05), tmp_path / "fixes"
    cuelang.measure_corpus(said.path).write_marks(fixes)
    relabel(fixes, r'"auto\(\S+ t\)"', '""')  # both points of the second stop
    relabel(fixes, r'"auto\(\S+ k\)"', '""', count=1)  # only the burst of the third
    relabel(fixes, r" auto\(\d+\)", "", count=1)  # F1 of the first vowel
    table = cuelang.measure_corpus([said.path, fixes]).columns
    assert (table["VOT doubt"].values == 0).tolist() == [False, True, False]
    assert table["voicing source"].tolist() == ["detected", "marked", "detected"]
    assert (table["formant doubt"].values == 0).tolist() == [True, False, False]
    assert table["formant source"].tolist() == ["marked", "detected", "detected"]


@pytest.mark.parametrize("value", ["VOT doubt", "formant doubt", "previous VOT doubt + VOT doubt"])
@pytest.mark.parametrize("study", ["voicing of stop", "place of stop", "p, b of stop"])
def test_a_doubt_is_no_cue_to_a_class_that_the_label_gives(study, value):
    target = {"voicing of stop": "voiced", "place of stop": "velar"}.get(study, "p")
    with pytest.raises(CueError, match="doubt uses the phone's label"):
        cuelang.check({"a.cues": f"classify {study}\nweak {target}: {value} > 0.2"})


def test_but_it_may_select_tokens(say):
    said = say("ba da ta", closure=0.12, vot=-0.08)
    cues = {"a.cues": "classify place of stop where VOT doubt < 0.5\nweak labial: VOT < 0 ms"}
    assert cuelang.measure_corpus(said.path, cues=cues).columns["phone"].tolist() == ["b", "d"]


def test_nor_does_a_table_bring_it_in(demo_corpus, tmp_path):
    cuelang.measure_corpus(demo_corpus).write(table := tmp_path / "tokens.csv")
    for cue in ("VOT doubt > 0.2", "`VOT doubt` > 0.2", '`formant doubt reason` is "two analyses disagree"'):
        with pytest.raises(CueError, match="doubt uses the phone's label"):
            cuelang.check({"a.cues": f"classify place of stop\nweak velar: {cue}"}, table)
    with pytest.raises(CueError, match="doubt uses the phone's label"):
        cuelang.check({"a.cues": "classify place of stop\nask `formant doubt reason`"}, table)


def test_suggest_passes_over_doubts_whatever_the_class(tmp_path):
    rng = np.random.default_rng(0)
    rows = [f"s{n % 8},{'ab'[n % 3 == 0]},{0.5 * (n % 3 == 0) + 0.1 * rng.random()},{rng.normal()}" for n in range(240)]
    (table := tmp_path / "tokens.csv").write_text("\n".join(["speaker,kind,VOT_doubt,size", *rows]))
    found = cuelang.suggest({"a.cues": "classify kind of every token"}, table)
    assert "doubt" not in "".join(found.files.values())


def test_formant_doubt_is_about_the_true_rate_of_errors(corpora):
    table = cuelang.measure_corpus(corpora / "vowels", "vowel").columns
    with (corpora / "vowels-truth.csv").open() as file:
        truth = {row["recording"]: row for row in csv.DictReader(file)}
    true = [[float(truth[name][f"F{n}_50"] or "nan") for name in table["recording"].tolist()] for n in (1, 2, 3)]
    wrong = (np.abs([table[f"F{n}"].values for n in (1, 2, 3)] - np.array(true)) > 200).any(0)
    doubt = np.nan_to_num(table["formant doubt"].values)
    assert 0.5 < doubt.mean() / wrong.mean() < 2.2
    assert wrong[np.argsort(-doubt)[: len(doubt) // 10]].sum() >= 0.4 * wrong.sum()


def test_each_doubt_follows_its_value_in_the_table(say, tmp_path):
    table = tmp_path / "tokens.csv"
    subprocess.run([sys.executable, "-m", "cuelang", "measure", say("ta").path, "-o", table], check=True)
    header = table.read_text("utf-8-sig").splitlines()[0]
    assert "VOT_ms,VOT_doubt,VOT_doubt_reason,closure_duration_ms,burst_duration_ms," in header
    assert "F3_Hz,formant_doubt,formant_doubt_reason," in header
