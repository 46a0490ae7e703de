"""The correction loop, with Praat as the editor."""

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from cuelang.corpus.load import read_corpus
from cuelang.corpus.marks import write_marks
from cuelang.corpus.tiers import Tier
from tests.corpus.making import messages, phones, recording, stop_rows

BURSTS, ONSETS = np.array([0.24003, 0.51, 0.81]), np.array([0.27, 0.55, np.nan])
PHONES, BURST, VOICING = 1, 2, 3


def write(folder, corpus):
    rows = stop_rows(corpus)
    return write_marks(folder, corpus, rows, np.resize(BURSTS, len(rows)), np.resize(ONSETS, len(rows)))


def edit(path, tier, point, time=None, label=None):
    """Drag a point, or type another label for it."""
    textgrid = parselmouth.read(str(path))
    time = time or call(textgrid, "Get time of point", tier, point)
    label = call(textgrid, "Get label of point", tier, point) if label is None else label
    call(textgrid, "Remove point", tier, point)
    call(textgrid, "Insert point", tier, time, label)
    textgrid.save(str(path))


@pytest.fixture
def folders(tmp_path):
    for speaker in ("s1", "s2"):
        recording(tmp_path / "corpus" / speaker / "utt", phones("pʰ a t u k o"))
    assert write(tmp_path / "fixes", read_corpus(tmp_path / "corpus")) == []
    return [tmp_path / "corpus", tmp_path / "fixes"]


def test_untouched_points_are_no_marks(folders):
    corpus = read_corpus(folders)
    assert (corpus.mark_source.counts(), corpus.notices) == ({}, ())
    assert [file.path for file in corpus.files if not file.used] == [str(folders[1] / ".written-by-cuelang")]


def test_moved_confirmed_and_excluded_points(folders):
    path = folders[1] / "s2/utt.TextGrid"
    edit(path, BURST, 1, time=0.2405)
    edit(path, VOICING, 2, time=0.66)  # nearer to the k than to its own t
    edit(path, BURST, 3, label="X")
    edit(folders[1] / "s1/utt.TextGrid", BURST, 2, label="")
    corpus = read_corpus(folders)
    rows = stop_rows(corpus)
    assert corpus.mark_source.take(rows).tolist() == [None, "burst tier", None, "burst tier", "voicing tier"]
    assert corpus.burst_mark[rows] == pytest.approx([np.nan, 0.51, np.nan, 0.2405, np.nan], nan_ok=True)
    assert corpus.voicing_mark[rows[-1]] == 0.66
    assert (corpus.skipped.counts(), corpus.notices) == ({"excluded by x": 1}, ())


def test_nothing_is_overwritten(folders):
    edit(folders[1] / "s2/utt.TextGrid", BURST, 1, time=0.25)
    before = {path: path.read_bytes() for folder in folders for path in folder.rglob("*.*")}
    assert [notice.path for notice in write(folders[1], read_corpus(folders))] == [str(folders[1] / "s2/utt.TextGrid")]
    assert "and 1 more" in write(folders[0], read_corpus(folders))[0].path
    assert before == {path: path.read_bytes() for folder in folders for path in folder.rglob("*.*")}


def test_a_second_round_keeps_the_first(folders, tmp_path):
    edit(folders[1] / "s1/utt.TextGrid", BURST, 2, label="")
    edit(folders[1] / "s2/utt.TextGrid", BURST, 3, label="x")
    write(tmp_path / "again", read_corpus(folders))
    corpus = read_corpus([folders[0], tmp_path / "again"])
    assert (corpus.mark_source.counts(), corpus.skipped.counts()) == ({"burst tier": 1}, {"excluded by x": 1})
    edit(tmp_path / "again/s1/utt.TextGrid", BURST, 2, time=0.5)
    assert np.nanmax(read_corpus([*folders, tmp_path / "again"]).burst_mark) == 0.5


def test_a_folder_inside_the_corpus_is_found(folders):
    edit(folders[1] / "s2/utt.TextGrid", BURST, 1, time=0.25)
    folders[1].rename(folders[0] / "fixes")
    corpus = read_corpus(folders[0])
    assert corpus.speaker.take(corpus.mark_source.codes >= 0).tolist() == ["s2"]


def test_edits_to_the_copy_of_the_phones_are_reported(folders):
    path = folders[1] / "s1/utt.TextGrid"
    textgrid = parselmouth.read(str(path))
    call(textgrid, "Set interval text", PHONES, 4, "d")
    textgrid.save(str(path))
    assert "differs from the corpus's own phones" in messages(read_corpus(folders))


def test_speakers_in_one_file_keep_their_marks(tmp_path):
    recording(tmp_path / "corpus/utt", phones(name="A - phones"), phones(name="B - phones"))
    write(tmp_path / "fixes", read_corpus(tmp_path / "corpus"))
    edit(tmp_path / "fixes/utt.TextGrid", 4 + BURST, 1, time=0.25)  # A has the first four tiers.
    corpus = read_corpus([tmp_path / "corpus", tmp_path / "fixes"])
    assert corpus.speaker.take(corpus.mark_source.codes >= 0).tolist() == ["B"]


def test_a_vot_tier(tmp_path):
    marks = [(0.24, 0.28, "vot"), (0.43, 0.51, "neg"), (0.72, 0.81, "vot"), (0.81, 0.83, "pos"), (1.1, 1.15, "vot")]
    corpus = read_corpus(recording(tmp_path / "a", phones(), Tier.of_intervals("VOT", marks)))
    rows = stop_rows(corpus)
    assert corpus.burst_mark[rows].tolist() == [0.24, 0.51, 0.81]
    assert corpus.voicing_mark[rows].tolist() == [0.28, 0.43, 0.72]
    assert [notice.message for notice in corpus.notices] == [
        "the vot mark at 1.100 s is too far from its stop; ignored"
    ]


def test_nobody_is_told_to_delete_their_alignments(folders):
    (notice,) = write(folders[0], read_corpus(folders))
    assert "holds the corpus's own phone labels" in notice.message
    assert "delete" not in notice.message


def test_two_rounds_that_disagree_are_named(folders, tmp_path):
    edit(folders[1] / "s1/utt.TextGrid", BURST, 2, label="")
    write(tmp_path / "again", read_corpus(folders))
    assert not read_corpus([*folders, tmp_path / "again"]).notices
    edit(folders[1] / "s1/utt.TextGrid", BURST, 2, time=0.5)
    told = messages(read_corpus([*folders, tmp_path / "again"]))
    assert f"differ from those of {folders[1] / 's1/utt.TextGrid'}, and override them" in told


@pytest.mark.parametrize(
    "marks",
    [
        Tier.of_points("landmarks", [(0.24, "burst"), (0.28, "voice")]),
        Tier.of_points("events", [(0.24, "release"), (0.28, "Onset")]),
        Tier.of_intervals("Voice Onset Time", [(0.24, 0.28, "1")]),
    ],
    ids=lambda tier: tier.name,
)
def test_marks_under_other_usual_names(tmp_path, marks):
    recording(tmp_path / "utt", phones("pʰ a t u k o"), marks)
    corpus = read_corpus(tmp_path)
    first = stop_rows(corpus)[0]
    assert (corpus.burst_mark[first], corpus.voicing_mark[first]) == (0.24, 0.28)
