"""The record of a tuning, and how it knows its training corpus again."""

import shutil

import numpy as np
import pytest

import cuelang
from cuelang.output.record import read_record
from cuelang.studies.verdict import Standing

CUES = {"k.cues": "classify kind of every token\nweak b: VOT > <20..50 step 5> ms\n"}
RECORD = "k.record.toml"
HEADER = "speaker,kind,VOT_ms\n"


def rows(seed, digits=3, who="person"):
    noise = np.random.default_rng(seed).normal(0, 12, 400)
    return [f"{who}{i // 40},{'ab'[i % 2]},{20 + 25 * (i % 2) + noise[i]:.{digits}f}\n" for i in range(400)]


@pytest.fixture
def table(tmp_path):
    def write(lines, header=HEADER):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(header + "".join(lines))
        return path

    return write


def standing(tuned, corpus):
    return cuelang.evaluate(tuned.files, corpus).verdict.standing


@pytest.mark.parametrize("digits", [0, 1, 3])
def test_a_table_is_known_by_its_rows_and_not_by_their_number(table, digits):
    own = rows(0, digits)
    tuned = cuelang.optimize(CUES, table(own))
    assert standing(tuned, table(own[::-1])) is Standing.TRAINING
    assert standing(tuned, table(own[1:])) is Standing.PARTLY_TRAINING
    assert standing(tuned, table(own + rows(1, digits, "other"))) is Standing.PARTLY_TRAINING
    assert standing(tuned, table(rows(1, digits, "other"))) is Standing.NEW
    assert {standing(tuned, table(rows(seed, digits))) for seed in range(1, 6)} == {Standing.KNOWN_SPEAKERS}


def test_recordings_are_known_when_moved_or_measured_into_a_table(demo_corpus, tmp_path):
    for speaker in ("speaker01", "speaker02"):
        shutil.copytree(demo_corpus / speaker, tmp_path / "corpus" / speaker)
    tuned = cuelang.optimize({"a.cues": "weak velar: VOT > <30,40> ms"}, tmp_path / "corpus")
    cuelang.measure_corpus(tmp_path / "corpus").write(tmp_path / "tokens.csv")
    assert standing(tuned, tmp_path / "tokens.csv") is Standing.TRAINING
    assert standing(tuned, demo_corpus / "speaker02") is Standing.PARTLY_TRAINING
    assert standing(tuned, demo_corpus / "speaker03") is Standing.NEW


def test_the_record_has_the_figures_and_no_names(table):
    tuned = cuelang.optimize(CUES, table(rows(0)))
    assert list(tuned.files) == ["k.cues", RECORD] and "digests" not in tuned.files["k.cues"]
    record = read_record(tuned.files[RECORD].replace("\n", "\r\n"))
    assert (record.tokens, record.held_out, len(record.digests.speakers)) == (400, tuned.held_out, 10)
    assert (record.accuracy, *record.interval) == pytest.approx((tuned.scores.accuracy, *tuned.scores.interval), 1e-4)
    assert record.text() == tuned.files[RECORD]
    assert "person" not in "".join(tuned.files.values())


def test_every_speaker_of_a_large_corpus_is_known(table):
    lines = [f"person{i // 2},{line.partition(',')[2]}" for i, line in enumerate(rows(0))]
    tuned = cuelang.optimize(CUES, table(lines))
    for speaker in range(0, 200, 25):
        assert standing(tuned, table([f"person{speaker},a,1.5\n"])) is Standing.KNOWN_SPEAKERS


def test_tuning_again_leaves_one_record_that_knows_both_corpora(table):
    first = table(rows(0))
    once = cuelang.optimize(CUES, first)
    twice = cuelang.optimize(once.files, table(rows(1, who="other")))
    assert list(twice.files) == ["k.cues", RECORD] and twice.files["k.cues"].count("Tuned by") == 1
    assert "optimistic" not in twice.held_out
    assert standing(twice, first) is Standing.PARTLY_TRAINING
    # The threshold was taken as given, so it is still as sure as the first tuning found it.
    assert read_record(twice.files[RECORD]).estimates == read_record(once.files[RECORD]).estimates != ()


@pytest.mark.parametrize(
    "damage",
    [("tokens = 400", "tokens = many"), ("digests.corpus", "x"), ('"""\n', "\n"), ("error = ", "error = -")],
)
def test_a_damaged_record_does_not_stop_the_rules(table, damage):
    files = cuelang.optimize(CUES, table(rows(0))).files
    result = cuelang.evaluate({**files, RECORD: files[RECORD].replace(*damage)}, table(rows(0)[1:]))
    assert (result.verdict.standing, result.tokens) == (Standing.UNRECORDED, 399)


def test_a_file_copied_alone_decides_the_same_and_claims_nothing(run, table, tmp_path):
    own, other = table(rows(0)), table(rows(1, who="other")[1:])
    cuelang.optimize(CUES, own).save(tmp_path / "tuned")
    alone = shutil.copy(tmp_path / "tuned" / "k.cues", tmp_path)
    assert (
        cuelang.classify(alone, other).predicted.tolist()
        == cuelang.classify(tmp_path / "tuned", other).predicted.tolist()
    )
    assert cuelang.evaluate(tmp_path / "tuned" / "k.cues", other).verdict.standing is Standing.NEW
    verdicts = [cuelang.evaluate(alone, corpus).verdict for corpus in (own, other)]
    assert [each.standing for each in verdicts] == [Standing.PERHAPS_TRAINING, Standing.UNRECORDED]
    assert not any(each.can_be_quoted for each in verdicts)
    assert "put the .record.toml file named in the rules' first line beside" in " ".join(
        run("evaluate", alone, other).stdout.split()
    )


def test_a_file_that_was_tuned_again_alone_is_not_called_held_out(table):
    first, second = table(rows(0)), table(rows(1, who="other")[1:])
    alone = {"k.cues": cuelang.optimize(CUES, first).files["k.cues"]}
    twice = cuelang.optimize(alone, second)
    assert "perhaps tuned on them before" in twice.held_out
    assert standing(twice, second) is Standing.TRAINING
    assert standing(twice, first) is Standing.UNRECORDED
    assert standing(cuelang.optimize(twice.files, second), first) is Standing.UNRECORDED


def test_a_record_is_paired_with_its_own_rules_whatever_their_names(table, tmp_path):
    first, second = table(rows(0)), table(rows(1, who="other")[1:])
    one, other = cuelang.optimize(CUES, first).files, cuelang.optimize(CUES, second).files
    (tmp_path / "one.cues").write_text(one["k.cues"], "utf-8-sig", newline="\r\n")
    (tmp_path / RECORD).write_text(other[RECORD])
    (tmp_path / "folder.record.toml").mkdir()
    assert cuelang.evaluate(tmp_path / "one.cues", second).verdict.standing is Standing.UNRECORDED
    (tmp_path / "z.record.toml").write_text(one[RECORD])
    assert cuelang.evaluate(tmp_path / "one.cues", first).verdict.standing is Standing.TRAINING
    assert cuelang.evaluate(tmp_path / "one.cues", second).verdict.standing is Standing.NEW


def test_files_from_two_tunings_have_no_record(table):
    cues = {"k.cues": CUES["k.cues"] + "decide by vote\n", "l.cues": "weak a: VOT < <10,20> ms"}
    second = table(rows(1, who="other")[1:])
    one, other = cuelang.optimize(cues, table(rows(0))).files, cuelang.optimize(cues, second).files
    assert cuelang.evaluate(one, second).verdict.standing is Standing.NEW
    assert cuelang.evaluate({**one, "l.cues": other["l.cues"]}, second).verdict.standing is Standing.UNRECORDED


def test_a_new_run_replaces_the_record_and_keeps_an_edited_one(table, tmp_path):
    folder, corpus = tmp_path / "tuned", table(rows(0))
    cuelang.optimize(CUES, corpus).save(folder)
    assert not cuelang.optimize({"m.cues": CUES["k.cues"]}, corpus).save(folder)
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["m.cues", "m.record.toml"]
    (folder / "m.record.toml").write_text("mine")
    (notice,) = cuelang.optimize(CUES, corpus).save(folder)
    assert "kept as m.record.toml.edited-1" in notice.message


def test_evaluate_tells_of_the_overlap(run, table, tmp_path):
    corpus, less = table(rows(0)), table(rows(0)[1:])
    tuned = cuelang.optimize(CUES, corpus)
    tuned.save(tmp_path / "tuned")
    said = run("evaluate", tmp_path / "tuned", corpus).stdout
    assert "The rules were tuned on these same tokens" in said
    assert f"In the held-out test of their tuning, they scored {tuned.scores.accuracy:.1%}" in said
    cuelang.cluster({"c.cues": "cluster VOT of every token\nask kind"}, corpus).save(tmp_path / "tuned")
    assert "tuned on some of these tokens" in run("evaluate", tmp_path / "tuned", less).stdout


def test_sources_of_one_name_stay_apart(table, tmp_path):
    sources = {"a/k.cues": CUES["k.cues"], "b/k.cues": "weak a: VOT < <10,20> ms", "c/K": 'weak a "c": VOT < 5 ms'}
    tuned = cuelang.optimize(sources, table(rows(0)))
    assert list(tuned.files) == ["k.cues", "k_2.cues", "K_3.cues", RECORD]
    tuned.save(tmp_path / "tuned")
    assert len(cuelang.check(tmp_path / "tuned").rules.cues) == 3
