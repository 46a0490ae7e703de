"""Stating who speaks, saving it, and the grounds for saying that speakers were unseen."""

import pytest
from typer.testing import CliRunner

from cuelang import optimize, report, save_report
from cuelang.cli.app import app
from cuelang.corpus.load import read_corpus
from cuelang.errors import CorpusError
from tests.corpus.making import STOPS, messages, phones, recording, speakers, stops

TOPICS = ["animals", "food", "numbers", "sport", "travel"]


def build(folder, stems):
    for stem in stems:
        recording(folder / stem)
    return folder


@pytest.mark.parametrize(
    ("stems", "expected", "is_guess"),
    [
        (["voiced/subj12_1", "voiceless/subj12_2"], ["subj12", "subj12"], False),
        (["happy/1_Speaker3", "happy/1_speaker4", "sad/2_speaker3"], ["speaker3", "speaker4", "speaker3"], False),
        (["ann/subj1_a", "bo/subj2_a"], ["ann", "bo"], False),
        (["spk1/a", "spk2/a"], ["spk1", "spk2"], False),
        (["prevoiced/105_a", "voiced/103_a"], [None, None], False),
        (["0000_ses/a_bndl/a", "0001_ses/b_bndl/b", "0002_ses/c_bndl/c"], [None] * 3, False),
        (["animals/a", "food/b"], ["animals", "food"], True),
    ],
)
def test_what_names_and_folders_show(tmp_path, stems, expected, is_guess):
    corpus = read_corpus(build(tmp_path, stems))
    assert (speakers(corpus), corpus.speakers_are_guessed, corpus.notices) == (expected, is_guess, ())


def test_folders_that_share_a_code_are_doubted(tmp_path):
    build(tmp_path, ["happy/f3_1", "sad/f3_2"])
    assert "happy, sad: these folders may not be one speaker each" in messages(read_corpus(tmp_path))
    assert read_corpus(tmp_path, speakers="folder").notices == ()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("folder", ["x", "y", "z"]),
        ("folder:1", ["fast", "fast", "slow"]),
        ("name", ["ann", "m02", "ann"]),
        ("Name:2", ["an", "m0", "an"]),
        ("file", ["fast/x/ann_1", "fast/y/m02ae", "slow/z/ann-2"]),
        ("one", ["speaker"] * 3),
    ],
)
def test_stating_who_speaks(tmp_path, rule, expected):
    corpus = read_corpus(build(tmp_path, ["fast/x/ann_1", "fast/y/m02ae", "slow/z/ann-2"]), speakers=rule)
    assert (speakers(corpus), corpus.speakers_are_guessed) == (expected, False)


def test_stating_who_speaks_in_a_token_table(tmp_path):
    (tmp_path / "t.csv").write_text("file,phone,x\nann_1.wav,p,1\nbo_1.wav,t,2\nann_2.wav,k,3\n")
    assert read_corpus(tmp_path / "t.csv", speakers="name").speaker.tolist() == ["ann", "bo", "ann"]


@pytest.mark.parametrize(
    ("rule", "held_out"),
    [(None, "split by folder"), ("folder", "unseen speakers"), ("one", "same speakers, split by recording")],
)
def test_speakers_are_unseen_only_with_grounds(tmp_path, rule, held_out):
    corpus = read_corpus(build(tmp_path, [f"{topic}/take" for topic in TOPICS]), speakers=rule)
    cues = {"a.cues": 'classify place of stop\nweak velar "long": phone duration > <130, 150> ms\n'}
    assert optimize(cues, corpus).held_out == held_out
    if rule != "one":
        save_report(report(cues, corpus, errors=0), tmp_path / "report.html")
        page, who = (tmp_path / "report.html").read_text("utf-8"), "speaker" if rule else "folder"
        assert f"of {len(TOPICS)} {who}s" in page
        assert f"Accuracy by {who}" in page


def test_saved_settings_hold_for_every_part_and_options_override_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for stem in ("a/ann_1", "b/ann_2"):
        recording(tmp_path / "corpus" / stem, phones("b a d u g o"), phones("1 a 2 u 3 o", name="mine"))
    (tmp_path / "own.csv").write_text("label,ipa\n1,p\n2,t\n3,k\n")
    (tmp_path / "corpus/cuelang.txt").write_text("# mine\nspeakers: one\n")
    options = ["--speakers", "name", "--tier", "mine", "--phones", "own.csv", "--save"]
    assert CliRunner().invoke(app, ["corpus", "corpus", *options]).exit_code == 0
    saved = (tmp_path / "corpus/cuelang.txt").read_text()
    assert saved == "# mine\nspeakers: name\nphones: ../own.csv\ntier: mine\n"
    monkeypatch.chdir("corpus/a")
    for paths in ("..", ".", "ann_1.wav", ["../a", "../b", "../cuelang.txt"]):
        corpus = read_corpus(paths)
        assert (stops(corpus)[:3], set(speakers(corpus)), corpus.notices) == (STOPS, {"ann"}, ())
    assert speakers(read_corpus("..", speakers="folder")) == ["a", "b"]


def test_each_corpus_has_its_own_settings(tmp_path):
    build(tmp_path, ["one/ann_1", "one/bo_1", "two/cy/a", "two/di/a"])
    (tmp_path / "one/cuelang.txt").write_text("speakers: name")
    assert speakers(read_corpus([tmp_path / "one", tmp_path / "two"])) == ["ann", "bo", "cy", "di"]


@pytest.mark.parametrize("text", ["\ufeffSpeakers = “Name”\r\n\r\n", "speaker\tnames  # as agreed", "--speakers name"])
def test_settings_as_people_type_them(tmp_path, text):
    (build(tmp_path, ["ann_1"]) / "cuelang.txt").write_text(text, "utf-16" if "\t" in text else "utf-8")
    assert speakers(read_corpus(tmp_path)) == ["ann"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nspaekers: name", "line 2: 'spaekers' is not a setting .did you mean 'speakers'"),
        ("speakers: ann", "line 1: 'ann' does not say who speaks; write folder"),
        ("tier:", "line 1: 'tier' has no value"),
        ("tier: a\ntier: b", "line 2: 'tier' is stated twice"),
        ("phones: klingon", "line 1: 'klingon' is neither a phone set nor a file"),
    ],
)
def test_mistakes_in_the_settings(tmp_path, text, cause):
    (build(tmp_path, ["a"]) / "cuelang.txt").write_text(text)
    with pytest.raises(CorpusError, match=f"cuelang.txt: {cause}"):
        read_corpus(tmp_path)
