"""Corrections reach every command, and nothing that happens meanwhile loses one. The speech is synthetic."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

import cuelang
from cuelang.corpus.corrections import CorrectionGrid, RefusedError
from cuelang.corpus.journal import Journal
from cuelang.corpus.tiers import Tier
from cuelang.errors import FileError
from cuelang.tools.review.tasks import LookAt, ReviewTask, Show, TokenEdit
from tests.corpus.making import phones, recording
from tests.review.reviewing import FIRST, FORMANTS, VOT, edit, found, measured, opened

BURST = 2  # the number of its tier
CODING = ReviewTask(LookAt.CODE, code="Heard as", size=10)


@pytest.fixture
def review(speech, fixes):
    return opened(speech, fixes)


@pytest.fixture(scope="module")
def untouched(speech):
    return measured(speech)


def later(review, token, name="burst", ms=3):
    return round(found(review, token, name) + ms / 1000, 5)


def drag_in_praat(textgrid, time, to):
    point = call(textgrid, "Get nearest index from time", BURST, time)
    label = call(textgrid, "Get label of point", BURST, point)
    call(textgrid, "Remove point", BURST, point)
    call(textgrid, "Insert point", BURST, to, label)


# What is saved.


def test_looking_writes_nothing(review, fixes):
    review.shown(VOT, review.queue(VOT)["tokens"][0])
    assert review.progress(VOT)["done"] == 0 and not fixes.exists()


def test_each_kind_of_correction_reaches_the_next_measure(review, speech, fixes, untouched):
    ((middle, _),) = found(review, 5, "F2")
    assert not edit(review, 0, burst=later(review, 0), voicing=later(review, 0, "voicing", 6))
    assert not edit(review, 1, closure=found(review, 1, "burst") - 0.04)
    assert not edit(review, 2, burst="none")
    assert not edit(review, 5, FORMANTS, F2=[[middle, 1234]], F3=[[middle, "none"]])
    assert not edit(review, 47, out=True)
    rows = measured(speech, fixes)
    assert rows[0]["VOT"] == pytest.approx(untouched[0]["VOT"] + 3, abs=0.02) and rows[0]["VOT doubt"] == 0
    assert rows[1]["closure duration"] == pytest.approx(40)
    assert (rows[2]["VOT"], rows[2]["burst source"]) == (None, "marked absent")
    assert (rows[5]["F2"], rows[5]["F3"], rows[5]["formant source"]) == (1234, None, "marked")
    assert rows[6]["previous F2"] != untouched[6]["previous F2"]
    assert rows[7:] == untouched[7:47] and rows[3:5] == untouched[3:5]


@pytest.mark.parametrize("tokens", [None, "vowel", "stop after vowel"])
def test_the_values_on_the_page_are_those_of_the_next_measure(tmp_path, fixes, tokens):
    recording(tmp_path / "corpus/utt")
    stops, review = opened(tmp_path / "corpus", fixes), opened(tmp_path / "corpus", fixes, tokens)
    edit(stops, 1, voicing=later(stops, 1, "voicing", 15))
    ((middle, second),) = review.shown(FORMANTS, 1)["values"]["F2"]
    assert not edit(review, 1, FORMANTS, F2=[[middle + 0.01, round(second) + 300]])
    side = "previous " if tokens == "stop after vowel" else ""
    for token, row in enumerate(measured(tmp_path / "corpus", fixes, tokens=tokens)):
        values = review.shown(FORMANTS, token)["values"]
        assert [values[name][0][1] for name in ("F1", "F2", "F3")] == [row[side + name] for name in ("F1", "F2", "F3")]
        assert (values["burst"], values["voicing"]) == (row["burst"], row["voicing"])
    assert review.shown(FORMANTS, 1)["values"]["F2"][0][1] > second + 100


def test_confirming_changes_no_value(review, speech, fixes, untouched):
    every = [review.tokens.found.as_marks(token) for token in range(48)]
    for task, names in ((VOT, ("burst", "voicing")), (FORMANTS, ("F1", "F2", "F3"))):
        edits = [TokenEdit(token, {}, {name: own[name] for name in names}) for token, own in enumerate(every)]
        assert not review.save(task, edits) and not review.queue(task)["tokens"]
        assert review.progress(task) == {"done": 48, "of": 48, "errors_found": 0, "errors_left": 0}
    for row, before in zip(measured(speech, fixes), untouched, strict=True):
        differing = {name for name in row if row[name] != before[name]}
        assert all("source" in name or "doubt" in name for name in differing), differing


def test_taking_a_mark_back_leaves_the_points_that_measure_writes(review, speech, fixes, tmp_path, untouched):
    ((middle, _),) = found(review, 0, "F1")
    edit(review, 0, burst="none", voicing=later(review, 0, "voicing"), out=True)
    edit(review, 0, FORMANTS, F1=[[middle + 0.01, 500]])
    assert not edit(review, 0, burst=None, voicing=None, out=None) and not edit(review, 0, FORMANTS, F1=None)
    assert measured(speech, fixes) == untouched
    cuelang.measure_corpus(speech).write_marks(tmp_path / "plain")

    def points(folder):
        tiers = cuelang.corpus.formats.read_annotations(folder / FIRST)[0].tiers
        return {
            tier.name: list(zip(tier.starts, tier.labels, strict=True)) for tier in tiers if tier.name != "as written"
        }

    assert points(fixes) == points(tmp_path / "plain")


def test_a_vowel_is_left_out_and_moves_no_other(speech, fixes):
    assert not edit(opened(speech, fixes, "vowel"), 0, FORMANTS, out=True)
    assert measured(speech, fixes, tokens="vowel") == measured(speech, tokens="vowel")[1:]


def test_a_second_round_in_praat_keeps_closures_and_vowels_that_were_left_out(review, speech, fixes, tmp_path):
    edit(review, 1, closure=found(review, 1, "burst") - 0.04)
    edit(opened(speech, fixes, "vowel"), 30, FORMANTS, out=True)
    cuelang.measure_corpus([speech, fixes]).write_marks(tmp_path / "again")
    assert measured(speech, tmp_path / "again")[1]["closure duration"] == pytest.approx(40)
    assert cuelang.read_corpus([speech, tmp_path / "again"]).skipped.counts() == {"excluded by x": 1}


def test_speakers_in_one_file_keep_their_own_marks_and_codes(tmp_path, fixes):
    recording(tmp_path / "corpus/utt", phones(name="A - phones"), phones(name="B - phones"))
    review = cuelang.api.open_review(None, [tmp_path / "corpus"], None, fixes, run=cuelang.Run(trust_labels=True))
    assert not edit(review, 4, burst=0.5, closure=0.43) and not edit(review, 1, CODING, code="flap")
    corpus = cuelang.read_corpus([tmp_path / "corpus", fixes])
    assert (
        corpus.speaker.take(corpus.burst_mark == 0.5).tolist()
        == corpus.speaker.take(corpus.closure_mark == 0.43).tolist()
        == ["B"]
    )
    assert corpus.speaker.take(corpus.columns["heard as"].known).tolist() == ["A"] and not corpus.notices


def test_a_mark_stays_with_its_stop_however_near_the_next_one_it_is(tmp_path, fixes):
    recording(tmp_path / "corpus/utt", phones("p a k t a o"))
    review = cuelang.api.open_review(None, [tmp_path / "corpus"], "stop", fixes, run=cuelang.Run(trust_labels=True))
    assert not edit(review, 1, burst=0.65)  # well within the t
    assert "neighbour's mark" in edit(review, 2, burst=0.65)[0]
    assert not edit(review, 2, burst=0.5)
    assert cuelang.read_corpus([tmp_path / "corpus", fixes]).burst_mark[3:5].tolist() == [0.65, 0.5]


def test_a_mark_that_no_command_would_read_is_refused(review, fixes):
    assert "too far" in edit(review, 5, voicing=review.shown(VOT, 5)["own"][0] - 0.4)[0]
    assert "no value that a formant can have" in edit(review, 5, FORMANTS, F1=[[found(review, 5, "F1")[0][0], 3000]])[0]
    for wrong in ({"voicing": "none"}, {"burst": float("nan")}, {"burst": 1e9}, {"code x": "y"}, {"F1": []}):
        with pytest.raises(RefusedError, match="no possible value"):
            edit(review, 5, **wrong)
    assert not (fixes / FIRST).exists() and review.shown(VOT, 5)["marks"] == {}


def test_random_changes_read_back_as_they_were_made(review, speech, fixes):
    rng, wanted = np.random.default_rng(0), {token: {} for token in range(4)}
    for _ in range(80):
        token, name = int(rng.integers(4)), str(rng.choice(["burst", "voicing", "closure", "out"]))
        start, end = review.shown(VOT, token)["own"]
        times = [round(rng.uniform(start - 0.1, end + 0.1), 4), (start + end) / 2, None]
        choices = {"out": [True, None], "burst": [*times, "none"]}.get(name, times)
        wanted[token][name] = choices[rng.integers(len(choices))]
        assert not review.save(VOT, [TokenEdit(token, review.marks(VOT, token), {name: wanted[token][name]})])
    again = opened(speech, fixes)
    for token, marks in wanted.items():
        assert again.marks(VOT, token) == {name: value for name, value in marks.items() if value is not None}
    assert call(parselmouth.read(str(fixes / FIRST)), "Get number of tiers") == 8


# Codes.


def test_codes_are_read_by_a_study_and_the_sample_is_that_of_measure(review, speech, fixes):
    tokens = review.queue(CODING)["tokens"]
    assert tokens == cuelang.sample_corpus(speech, 10).drawn.tolist()
    for token, code in zip(tokens, ['a "ɾ"', "stop"] * 3, strict=False):
        assert not edit(review, token, CODING, code=code)
    assert opened(speech, fixes).queue(CODING)["first"] == 6 and review.progress(CODING) == {"done": 6, "of": 10}
    assert review.about()["codes"] == {"heard as": ['a "ɾ"', "stop"]}
    rows = measured(speech, fixes)
    assert [rows[token]["heard as"] for token in tokens] == [*['a "ɾ"', "stop"] * 3, *[None] * 4]


def test_codes_go_on_from_a_sample_that_was_coded_in_praat(speech, fixes, tmp_path):
    cuelang.sample_corpus(speech, 48, code="heard as").write_textgrids(tmp_path / "sample")
    textgrid = parselmouth.read(str(tmp_path / "sample" / FIRST))
    call(textgrid, "Set interval text", 3, 2, "flap")
    textgrid.save(str(tmp_path / "sample" / FIRST))
    review = cuelang.api.open_review(None, [speech, tmp_path / "sample"], None, fixes)
    with pytest.raises(RefusedError, match="from your own files"):
        edit(review, 0, CODING, code="stop")
    assert not edit(review, 1, CODING, code="stop")
    assert [row["heard as"] for row in measured(speech, tmp_path / "sample", fixes)[:3]] == ["flap", "stop", None]


# Which tokens.


def test_tokens_come_most_doubted_first_and_a_new_start_goes_on(review, speech, fixes, untouched):
    order = review.queue(VOT)["tokens"]
    doubts = [untouched[token]["VOT doubt"] for token in order]
    assert doubts == sorted(doubts, reverse=True) and len(order) == 48
    assert review.progress(VOT)["errors_left"] == pytest.approx(sum(doubts), abs=0.03)
    edit(review, order[0], burst=found(review, order[0], "burst"), voicing=later(review, order[0], "voicing", 30))
    edit(review, order[1], out=True)
    edit(review, order[2], burst=later(review, order[2]))  # its voicing has yet to be confirmed
    again = cuelang.api.open_review(None, [speech, fixes], None, fixes)
    assert again.queue(VOT)["tokens"] == order[2:] and again.progress(VOT)["errors_found"] == 1
    assert again.queue(ReviewTask(LookAt.VOT, show=Show.CHECKED))["tokens"] == order[:2]


def test_tokens_are_narrowed(speech, fixes, tmp_path, untouched):
    cues = tmp_path / "a.cues"
    cues.write_text(
        'classify place of stop before vowel\nweak velar "late": VOT > 25 ms\n'
        'decide by tree:\n    if "late": velar\n    else: labial\n'
    )
    review, word = opened(speech, fixes, cues=cues), untouched[0]["word"]

    def chosen(**narrowed):
        return sorted(review.queue(ReviewTask(LookAt.VOT, **narrowed))["tokens"])

    assert chosen(speaker="speaker02") == list(range(24, 48))
    assert {untouched[token]["phone"] for token in chosen(of_class="dental")} == {"t", "d"}
    assert chosen(word=word.upper()) == [token for token, row in enumerate(untouched) if row["word"] == word]
    wrong = np.flatnonzero(cuelang.classify(cues, speech).columns["correct"].among(["FALSE"])).tolist()
    assert chosen(show=Show.ERRORS) == wrong and 16 <= len(wrong) < 48


# A second tab, or a second review.


@pytest.mark.parametrize("is_same_program", [True, False])
def test_a_second_tab_overwrites_nothing(review, speech, fixes, is_same_program):
    other = review if is_same_program else opened(speech, fixes)
    mine, theirs = later(review, 0), later(review, 0, ms=5)
    assert not review.save(VOT, [TokenEdit(0, {}, {"burst": mine})])
    (refusal,) = other.save(VOT, [TokenEdit(0, {}, {"burst": theirs}), TokenEdit(1, {}, {"burst": later(review, 1)})])
    assert "changed meanwhile" in refusal
    assert not review.save(VOT, [TokenEdit(2, {}, {"burst": later(review, 2)})])
    assert [row["burst"] for row in measured(speech, fixes)[:3]] == [mine, later(review, 1), later(review, 2)]


def test_a_change_that_is_sent_twice_is_made_once(review):
    for _ in range(2):
        assert not review.save(VOT, [TokenEdit(0, {}, {"burst": later(review, 0)})])
    assert len(review.fixes.journal.actions()) == 1


# Praat.


def test_praat_and_the_page_take_turns(speech, fixes):
    cuelang.measure_corpus(speech).write_marks(fixes)
    review = opened(speech, fixes)
    edit(review, 0, burst=later(review, 0))
    textgrid = parselmouth.read(str(fixes / FIRST))
    drag_in_praat(textgrid, found(review, 1, "burst"), later(review, 1))
    call(textgrid, "Set point text", BURST, 3, "double burst")
    call(textgrid, "Set point text", BURST, 4, "x")
    call(textgrid, "Insert interval tier", 1, "notes")
    call(textgrid, "Set interval text", 1, 1, "ʃ")
    call(textgrid, "Save as binary file", str(fixes / FIRST))

    assert "changed meanwhile" in review.save(VOT, [TokenEdit(1, {}, {"burst": found(review, 1, "burst")})])[0]
    assert review.shown(VOT, 1)["marks"] == {"burst": later(review, 1)} and review.shown(VOT, 3)["marks"] == {
        "out": True
    }
    assert not edit(review, 2, burst=later(review, 2)) and not edit(review, 3, out=None)
    assert "may have edited this file" in cuelang.measure_corpus([speech, fixes]).write_marks(fixes)[0].message
    rows = measured(speech, fixes)
    assert [row["burst"] for row in rows[:3]] == [later(review, token) for token in range(3)]
    assert (len(rows), rows[0]["notes"]) == (48, "ʃ") and '"double burst"' in (fixes / FIRST).read_text("utf-8")


@pytest.mark.parametrize("is_still_open", [True, False])
def test_an_older_copy_from_praat_loses_nothing(speech, fixes, is_still_open):
    cuelang.measure_corpus(speech).write_marks(fixes)
    review, textgrid = opened(speech, fixes), parselmouth.read(str(fixes / FIRST))
    ((middle, _),) = found(review, 3, "F2")
    edit(review, 0, burst=later(review, 0, ms=1))
    edit(review, 0, burst=later(review, 0))
    edit(review, 1, burst=later(review, 1))
    edit(review, 3, FORMANTS, F2=[[middle, 1234]])
    edit(review, 4, CODING, code="flap")
    for token in (1, 2):
        drag_in_praat(textgrid, found(review, token, "burst"), later(review, token, ms=5))
    for _ in range(2):  # Praat still has its copy, and may save it again
        textgrid.save(str(fixes / FIRST))
        measured(speech, fixes, notices=["start the review again"])
        review = review if is_still_open else opened(speech, fixes)
        review.fixes.look_for_changes()
        rows = measured(speech, fixes)
        assert [row["burst"] for row in rows[:3]] == [later(review, 0), later(review, 1, ms=5), later(review, 2, ms=5)]
        assert (rows[3]["F2"], rows[4]["heard as"]) == (1234, "flap")
        restored, overruled = review.fixes.news
        assert "lacked the corrections of 3 tokens" in restored and "also changed elsewhere" in overruled


def test_a_point_that_is_deleted_in_praat_stays_deleted(review, speech, fixes, untouched):
    edit(review, 0, burst=later(review, 0))
    textgrid = parselmouth.read(str(fixes / FIRST))
    call(textgrid, "Remove point", BURST, 1)
    textgrid.save(str(fixes / FIRST))
    assert opened(speech, fixes).marks(VOT, 0) == {} and measured(speech, fixes) == untouched


def test_a_file_that_is_deleted_starts_afresh(review, speech, fixes):
    edit(review, 0, burst=later(review, 0))
    (fixes / FIRST).unlink()
    cuelang.measure_corpus(speech).write_marks(fixes)
    older = parselmouth.read(str(fixes / FIRST))
    assert review.shown(VOT, 0)["marks"] == {} and not edit(review, 1, burst=later(review, 1))
    older.save(str(fixes / FIRST))
    assert [review.shown(VOT, token)["marks"] for token in (0, 1)] == [{}, {"burst": later(review, 1)}]


def test_a_save_in_praat_at_the_same_moment_is_not_overwritten(review, speech, fixes, monkeypatch):
    edit(review, 0, burst=later(review, 0))
    textgrid, stamped = parselmouth.read(str(fixes / FIRST)), CorrectionGrid.stamped
    drag_in_praat(textgrid, found(review, 2, "burst"), later(review, 2))

    def interrupted(grid, stamp):
        monkeypatch.undo()
        textgrid.save(str(fixes / FIRST))
        return stamped(grid, stamp)

    monkeypatch.setattr(CorrectionGrid, "stamped", interrupted)
    with pytest.raises(FileError, match="at the same moment"):
        edit(review, 1, burst=later(review, 1))
    assert not review.save(VOT, [TokenEdit(1, {}, {"burst": later(review, 1)})])
    assert [row["burst"] for row in measured(speech, fixes)[:3]] == [later(review, token) for token in range(3)]


@pytest.mark.parametrize("cut_at", ["", 'name = "voicing"', "    item [5]", "points [9]"])
def test_a_file_that_is_half_written_is_left_alone(review, fixes, cut_at):
    edit(review, 0, burst=later(review, 0))
    whole = (fixes / FIRST).read_bytes()
    (fixes / FIRST).write_bytes(half := whole[: whole.index(cut_at.encode())])
    assert "left as it is" in edit(review, 1, burst=later(review, 1))[0] and (fixes / FIRST).read_bytes() == half
    assert "left as it is" in review.shown(VOT, 0)["fault"] and not edit(review, 30, out=True)
    (fixes / FIRST).write_bytes(whole)
    assert review.shown(VOT, 0)["marks"] == {"burst": later(review, 0)}


# A kill, and a full disk.


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", [Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=["kill", "full"])
@pytest.mark.parametrize("step", ["the log", "the draft", "its flush", "the swap"])
def test_a_save_may_fail_at_any_step(review, speech, fixes, monkeypatch, fault, step):
    edit(review, 0, burst=later(review, 0))
    before, log, flushes = (fixes / FIRST).read_bytes(), fixes / "review-log.jsonl", iter([step != "the log", False])

    def fail(*_):
        raise fault

    def flush(_):
        if step == "the log":
            os.truncate(log, log.stat().st_size - 30)
        return next(flushes, False) or fail()

    with monkeypatch.context() as patch, pytest.raises(Killed if isinstance(fault, Killed) else FileError):
        patch.setattr(
            *{"the draft": (Path, "write_bytes", fail), "the swap": (Path, "replace", fail)}.get(
                step, (os, "fsync", flush)
            )
        )
        edit(review, 1, burst=later(review, 1))
    assert (fixes / FIRST).read_bytes() == before
    review = opened(speech, fixes) if isinstance(fault, Killed) else review
    assert not review.save(VOT, [TokenEdit(1, {}, {"burst": later(review, 1)})])
    assert [row["burst"] for row in measured(speech, fixes)[:2]] == [later(review, 0), later(review, 1)]
    assert len(Journal(log).actions()) == 2 and not list(fixes.rglob("*.part"))


# The user's own files.


def test_a_folder_of_recordings_or_alignments_is_refused(speech, tmp_path):
    aligned = shutil.copytree(speech, tmp_path / "aligned", ignore=shutil.ignore_patterns("*.wav"))
    for folder in (speech, speech.parent, speech / "speaker01", aligned):
        with pytest.raises(FileError, match="a review must not change"):
            opened(speech, folder)


def test_a_textgrid_of_the_users_or_of_another_corpus_is_never_written(review, speech, fixes, tmp_path, links):
    edit(review, 30, out=True)
    (fixes / FIRST).parent.mkdir()
    (fixes / FIRST).symlink_to(speech / FIRST)
    assert "one of your own" in edit(review, 0, out=True)[0]
    (fixes / FIRST).unlink()
    shutil.copy(recording(tmp_path / "other", Tier.of_intervals("phones (copy)", [(0, 1.2, "a")])), fixes / FIRST)
    assert "another corpus's" in edit(review, 0, out=True)[0]
    assert (fixes / FIRST).read_bytes() == (tmp_path / "other.TextGrid").read_bytes()


def test_corrections_inside_the_corpus_are_not_taken_for_cuelangs_values(speech, tmp_path):
    corpus = shutil.copytree(speech, tmp_path / "corpus")
    review = opened(corpus, corpus / "fixes")
    edit(review, 0, burst=later(review, 0), out=True)
    again = opened(corpus, corpus / "fixes")
    assert (len(again.tokens), found(again, 0, "burst")) == (48, found(review, 0, "burst"))
    assert len(measured(corpus)) == 47


def test_a_code_that_would_be_read_as_missing_is_refused(review):
    with pytest.raises(RefusedError, match="NA is no possible value"):
        edit(review, 0, CODING, code="NA")


def test_voicing_that_is_marked_at_the_labels_edge_is_a_persons(review, speech, fixes):
    start, _ = review.shown(VOT, 3)["own"]
    assert not edit(review, 3, burst=found(review, 3, "burst"), voicing=start)
    assert measured(speech, fixes)[3]["voicing source"] == "marked"


def test_a_burst_that_is_put_past_its_vowel_has_no_negative_duration(review, speech, fixes):
    assert not edit(review, 3, burst=review.shown(VOT, 3)["vowel"][1] + 0.02)
    assert (measured(speech, fixes)[3]["burst duration"] or 0) >= 0


def test_a_report_on_groups_tells_of_the_review_too(review, speech, fixes):
    edit(review, 3, burst=found(review, 3, "burst"), voicing=found(review, 3, "voicing"))
    methods = " ".join(cuelang.compare_groups([speech, fixes], by=["voicing"], add=["VOT"]).methods)
    assert "We checked the VOT of 1 token with the automatic values in view" in methods


@pytest.mark.parametrize(
    ("task", "name"), [(VOT, "review-log.jsonl"), (ReviewTask(LookAt.VOT, rater="a"), "review-rater-a.jsonl")]
)
def test_a_damaged_line_of_a_log_is_named(review, speech, fixes, task, name):
    for token in review.queue(task)["tokens"][:3]:
        assert not edit(review, token, task, burst="none")
    first, second, third = (fixes / name).read_bytes().splitlines()
    (fixes / name).write_bytes(b"\r\n".join([first, b"", second, third]))
    measured(speech, fixes)
    assert len(Journal(fixes / name).actions()) == 3

    (fixes / name).write_bytes(b"\n".join([first, b"", second[:40], third]))
    measured(speech, fixes, notices=["line 3 cannot be read"])
    assert len(Journal(fixes / name).actions()) == 2


def test_a_damaged_line_brings_back_nothing_that_was_undone(review, speech, fixes):
    edit(review, 1, burst=later(review, 1))
    edit(review, 0, burst=later(review, 0))
    edit(review, 0, burst=None)
    *whole, last = (fixes / "review-log.jsonl").read_bytes().splitlines(keepends=True)
    (fixes / "review-log.jsonl").write_bytes(b"".join([*whole, last[40:]]))
    assert opened(speech, fixes).marks(VOT, 0) == {}
