"""Codes in a table or a tier join the phones beside the audio."""

import numpy as np
import pytest

import cuelang
from cuelang.compiler.words import as_words
from cuelang.corpus.tiers import Tier
from tests.corpus.making import audio, grid, messages, phones, recording, speakers, stop_rows, stops


@pytest.fixture
def folder(tmp_path):
    """p, t and k lie at 0.15-0.27, 0.41-0.55 and 0.70-0.86 s."""
    for name in ("ann/007", "ann/b", "bo/b"):
        recording(tmp_path / "corpus" / name)
    return tmp_path / "corpus"


def joined(folder, text, name="codes.csv"):
    (folder.parent / name).write_text(text, "utf-8")
    return cuelang.read_corpus([folder, folder.parent / name])


def codes(corpus, name="code"):
    words = as_words(corpus.columns[name])
    rows = np.flatnonzero(words.codes >= 0)
    return list(zip(*(column.take(rows).tolist() for column in (corpus.recording, corpus.label, words)), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "recording,time,code\nann/007,0.5,flap\nbo/b,0.8,no flap\nann/b,0.2,\n",
        "File;Time (ms);code\n7;500;flap\nD:\\data\\bo\\B.wav;800;no flap\n",
        "My codes\n\nfile;speaker;start;code\n007.TextGrid;ann;0,41;flap\nb;Bo;0,696;no flap\n",
        "recording\tstart_s\tend_s\tlabel\tcode\n007\t0.405\t0.56\tt\tflap\nbo/b\t0.78\t0.80\tk\tno flap\n",
        "recording,start,end,phone,code\n007,0.3,0.69,t,flap\n007,0.41,0.55,t,flap\nbo/b,0.7,0.86,k,no flap\n",
    ],
)
@pytest.mark.parametrize("name", ["codes.csv", "codes.txt", "corpus/codes.csv"])
def test_a_row_codes_one_phone(folder, text, name):
    corpus = joined(folder, text, name)
    assert codes(corpus) == [("ann/007", "t", "flap"), ("bo/b", "k", "no flap")]
    assert (list(corpus.columns), messages(corpus)) == (["code"], "")


def test_a_table_called_recordings_does_not_spread_its_codes(folder):
    (folder / "recordings.csv").write_text("recording,time,code\n007,0.5,flap\n007,0.2,stop\n")
    assert codes(cuelang.read_corpus(folder)) == [("ann/007", "p", "stop"), ("ann/007", "t", "flap")]


def test_a_table_found_in_the_folder_gives_codes_but_no_measurements(folder):
    (folder / "old.csv").write_text("recording,time,code,VOT_ms,skewness,place\n007,0.5,1,20,0.3,velar\n")
    (folder / "notes.csv").write_text("day,weather\nmonday,rain\n")
    corpus = cuelang.read_corpus(folder)
    assert (list(corpus.columns), codes(corpus), messages(corpus)) == (["code"], [("ann/007", "t", "1")], "")


def test_every_row_left_out_is_told(folder):
    rows = ["007,0.5,t", "cy/b,0.5,t", "b,0.5,t", "007,0.05,t", "007,500,t", "007,0.2,t", "007,,t"]
    corpus = joined(folder, "recording,time,label,code\n" + "".join(f"{row},flap\n" for row in rows))
    assert codes(corpus) == [("ann/007", "t", "flap")]
    for told in (
        "1 of 7 coded rows left out, row 3 ('cy/b'): no recording has that name",
        "row 4 ('b'): several recordings",
        "2 of 7 coded rows left out, rows 5, 6 ('007', ...): no phone is at that time",
        "row 7 ('007'): the phone at that time has another label",
        "row 8 ('007'): no time",
    ):
        assert told in messages(corpus)


def test_codes_that_disagree_are_unknown(folder):
    grid(folder / "bo/b.TextGrid", phones(), Tier("Code", [0.15, 0.41, 0.7], [0.27, 0.55, 0.86], ["stop"] * 3))
    corpus = joined(folder, "recording,time,code\n007,0.5,tap\n007,0.45,stop\nbo/b,0.2,Stop\nbo/b,0.5,tap\n")
    assert codes(corpus, "Code") == [("bo/b", "p", "stop"), ("bo/b", "k", "stop")]
    assert "2 phones whose codes disagree; ann/007 at 0.410 s has 'tap' in row 2, 'stop' in row 3" in messages(corpus)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("recording,code\n007,flap\n", "no column is called 'time' or 'start'"),
        ("time,code\n0.5,flap\n", "no column is called 'recording'"),
        ("recording,time,code\n007,0:00.5,flap\n", "other than seconds, such as '0:00.5'"),
        ("recording,time,code\nzz,0.5,flap\n", "none of its rows is about a phone"),
    ],
)
def test_a_table_that_cannot_join_is_refused(folder, text, told):
    with pytest.raises(cuelang.CuelangError, match=told):
        joined(folder, text)


def test_a_tier_of_codes_in_a_file_of_its_own(folder, tmp_path):
    (tmp_path / "coded/ann").mkdir(parents=True)
    grid(tmp_path / "coded/ann/007.TextGrid", Tier("code", [0.41], [0.55], ["no flap"]))
    assert codes(cuelang.read_corpus([folder, tmp_path / "coded"])) == [("ann/007", "t", "no flap")]


def test_a_tier_called_speaker_says_who_speaks(tmp_path):
    recording(tmp_path / "a", phones(), Tier("Speaker", [0], [1.2], ["Ann"]))
    recording(tmp_path / "b", phones(), Tier("speaker", [0.1, 0.7], [0.6, 1.1], ["Ann", "Bo"]))
    corpus = cuelang.read_corpus(tmp_path)
    assert corpus.speaker.take(stop_rows(corpus)).tolist() == ["Ann"] * 5 + ["Bo"]
    assert (corpus.columns, corpus.speakers_are_guessed) == ({}, False)


def test_what_a_speaker_said_is_no_name(tmp_path):
    recording(tmp_path / "a", phones(), Tier("speaker", [0], [1.2], ["pa tu ko"]))
    assert speakers(cuelang.read_corpus(tmp_path)) == [None]


def test_points_alone_give_the_stops(tmp_path):
    audio(tmp_path / "a.wav")
    bursts = Tier.of_points("burst", [(0.24, "p"), (0.52, ""), (1.1, "")])
    grid(tmp_path / "a.TextGrid", bursts, Tier.of_points("voicing", [(0.27, ""), (0.46, "")]))
    corpus = cuelang.read_corpus(tmp_path)
    rows = stop_rows(corpus)
    assert [stop[0] for stop in stops(corpus)] == ["p", "Ⓣ"]
    assert corpus.voicing_mark[rows] - corpus.burst_mark[rows] == pytest.approx([0.03, -0.06])
    assert "only if its voicing onset is marked" in messages(corpus)
