"""Corpora given together: each is read as it is alone, and their speakers and recordings stay apart."""

import numpy as np
import pytest

from cuelang.corpus.load import read_corpus
from cuelang.corpus.marks import write_marks
from tests.corpus.making import audio, grid, messages, phones, recording, speakers, stop_rows

APART = ["women/s1", "women/s2", "men/s1", "men/s2"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in APART:
        recording(tmp_path / name / "a")
    return tmp_path


def column(corpus, name):
    return corpus.columns[name].take(stop_rows(corpus)[::3]).tolist()


@pytest.mark.parametrize("given", [["women", "men"], APART])
def test_namesakes_are_different_people(here, given):
    corpus = read_corpus(given)
    assert speakers(corpus) == APART
    assert "treated as different people" in messages(corpus)


@pytest.mark.parametrize("given", [["women", "men"], [*APART, "women/speakers.csv", "men/speakers.csv"]])
def test_each_table_is_about_its_own_corpus(here, given):
    (here / "women/speakers.csv").write_text("speaker,gender\ns1,f\ns2,f\n")
    (here / "men/speakers.csv").write_text("speaker,gender\ns1,m\ns2,m\n")
    corpus = read_corpus(given)
    assert (speakers(corpus), column(corpus, "gender")) == (APART, ["female", "female", "male", "male"])
    assert len(corpus.notices) == 1
    assert "rows 2 (of men/speakers.csv) and 2 disagree on s1" in messages(read_corpus(".")).replace("\\", "/")


def test_a_table_is_not_lent_to_another_corpus(here):
    (here / "women/speakers.csv").write_text("speaker,gender\ns1,f\ns2,f\n")
    (here / "men/recordings.csv").write_text("recording,style\na,read\n")
    corpus = read_corpus(["women", "men"])
    assert column(corpus, "gender") == ["female", "female", None, None]
    assert column(corpus, "style") == [None, None, "read", "read"]


def test_a_table_given_beside_them_or_their_parent_says_who_is_the_same(here):
    (here / "speakers.csv").write_text("speaker,dialect\ns1,north\n")
    corpus = read_corpus(["women", "men", "speakers.csv"])
    assert speakers(corpus) == ["s1", "women/s2", "s1", "men/s2"]
    assert column(corpus, "dialect") == ["north", None] * 2
    (here / "speakers.csv").unlink()
    recording(here / "women/s3/a")
    assert speakers(read_corpus(".")) == ["s1", "s2", "s1", "s2", "s3"]


def test_unnamed_speakers_stay_unnamed_beside_another_corpus(here):
    recording(here / "mixed/x")
    audio(here / "other/y.wav").with_suffix(".lab").write_text("0.15 0.27 p\n0.27 0.41 a\n0.41 0.55 t\n")
    assert speakers(read_corpus(["mixed", "women"])) == [None, "s1", "s2"]
    assert speakers(read_corpus(["mixed", "other"])) == [None, None]
    recording(here / "women/s3/a")
    assert speakers(read_corpus(["women/s1", "women"])) == ["s1", "s2", "s3"]


def test_phone_set_and_stress_are_each_corpus_own(here):
    for speaker in ("a", "b"):
        recording(here / "czech" / speaker / "x", phones("c ˈa t u k o"))
        recording(here / "french" / speaker / "x", phones("c i ʁ ɑ̃ k o"))
    together = read_corpus(["czech", "french"])
    assert together.phone.tolist() == read_corpus("czech").phone.tolist() + read_corpus("french").phone.tolist()
    assert together.context["stress"].tolist() == read_corpus("czech").context["stress"].tolist() + [None] * 16


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (["far/away/one", "else/two"], ["one/s/a", "two/s/a"]),
        (["far/2019/wav", "else/2020/wav"], ["2019/wav/s/a", "2020/wav/s/a"]),
        (["ann/data", "disk/data"], ["data/s/a", "disk/data/s/a"]),
    ],
)
def test_names_are_short_and_unique_and_corrections_find_them(tmp_path, monkeypatch, given, names):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "ann"))
    folders = [tmp_path / folder for folder in given]
    for folder in folders:
        recording(folder / "s/a")
    corpus = read_corpus(folders)
    assert [found.name for found in corpus.recordings] == names
    rows = stop_rows(corpus)
    write_marks(tmp_path / "fixes", corpus, rows, corpus.end[rows] - 0.02, np.full(len(rows), np.nan))
    path = tmp_path / "fixes" / f"{names[0]}.TextGrid"
    path.write_text(path.read_text().replace("auto(0.2500 p)", "x"))
    fixed = read_corpus([*folders, tmp_path / "fixes"])
    assert (np.flatnonzero(~fixed.usable).tolist(), fixed.notices) == ([1], ())


def test_a_table_in_the_aligners_folder_is_about_its_audio(here):
    audio(here / "audio/s1/b.wav")
    grid(here / "aligned/s1/b.TextGrid")
    (here / "aligned/speakers.csv").write_text("speaker,gender\ns1,m\n")
    assert column(read_corpus(["audio", "aligned", "women"]), "gender") == ["male", None, None]


def test_a_no_break_space_is_a_space(here):
    (here / "women/speakers.csv").write_text("speaker,region\ns1,New York\ns2,New\u00a0York\n", "utf-8")
    assert column(read_corpus("women"), "region") == ["New York"] * 2
