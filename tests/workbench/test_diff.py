import csv
import itertools
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelang
from cuelang.learn.intervals import paired_test, sign_flip
from cuelang.measures.settings import SETTINGS
from cuelang.tools.diff.changes import Move

NEAR = SETTINGS["near width"].default
V = "weak velar: "
CUES = 'weak velar "a": F2 > 1 Hz\nweak dental "b": F1 > 1 Hz\n'
TREE = CUES + 'decide by tree: if "a": velar else: if snr < 18 dB: dental else: labial'
CLUSTER = "cluster mfcc of every phone in 3 states\ndecide by tree for a state 2: "


def changes(old, new):
    return cuelang.diff({"old.cues": old}, {"new.cues": new}).changes


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (V + "F2 > 3 kHz", "#: evidence\nWEAK preference Velar weight 1:\n  (f2 > 3000 hz)  # why"),
        (V + "VOT > 0.021 s", V + "21 ms < VOT"),
        (V + "VOT > 0", V + "VOT above -0 ms"),
        (V + "F2 > <1,2,3> kHz", V + "F2 > <1000..3000 step 1000> Hz"),
        (V + "F1 > 1 Hz and (F2 > 2 Hz and F3 > 3 Hz)", V + "F3 > 3 Hz and F2 > 2 Hz and F1 > 1 Hz"),
        (V + "F1 > 1 Hz or F1 > 2 Hz", V + "F1 > 2 Hz or F1 > 1 Hz"),
        (V + "not (F1 > 1 Hz or F2 < 2 Hz)", V + "F2 >= 2 Hz and F1 <= 1 Hz"),
        (V + "F2 in 1 Hz to 2 Hz", V + "F2 <= 2 Hz and F2 >= 1 Hz"),
        (V + "F2 near F3", V + f"F3 near F2 within {NEAR} Hz"),
        (V + "F2 onset > 1 Hz", V + "F2 at 0% > 1 Hz"),
        (V + "next phone is front high", V + "phone[+1] is high and next phone is front"),
        (V + "F2 > 1 Hz", "let low = 1 Hz\nlet idle = 2\n" + V + "F2 > low"),
        ("", "classify place of stop before vowel\ndecide by tree\nset burst window = 0.015 s\nsteer: auto"),
        ("ask snr, gender\nclass c = s z", "class c = z, s\nask gender\nask snr in 32 intervals"),
        ("classify s, z of voiced fricative", "classify z, s of fricative voiced"),
        ("cluster VOT, f0 of stop", "cluster f0, VOT of stop"),
        (TREE, TREE.replace("snr < 18 dB", "18 dB > snr")),
        (
            V + "always\nsteer: if weak velar: stop else: auto",
            "weak preference velar: always\nsteer: if weak velar: stop else: auto",
        ),
    ],
)
def test_no_change(old, new):
    assert changes(old, new) == changes(new, old) == ()


def test_moving_a_cue_between_files_is_no_change():
    first, second = CUES.splitlines()
    assert not cuelang.diff({"a.cues": CUES}, {"a.cues": second, "b.cues": first}).changes


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (V + "F2 > 3 kHz", V + "3100 Hz < F2", ["cue threshold: 3 kHz > 3100 Hz"]),
        (V + "F2 > <1,2> Hz", V + "F2 > <1..3 step 1> Hz", ["cue threshold: <1,2> Hz > <1..3 step 1> Hz"]),
        (V + "F2 > <1,2> Hz", V + "F2 > 2 Hz", ["cue threshold: <1,2> Hz > 2 Hz"]),
        (V + "`a` > 2 ms", V + "`a` > 2 Hz", ["cue threshold: 2 ms > 2 Hz"]),
        (V + "F1 > 1 Hz or F1 > 2 Hz", V + "F1 > 3 Hz or F1 > 2 Hz", ["cue threshold: 1 Hz > 3 Hz"]),
        (V + "F2 near F3", V + "F2 near F3 within 500 Hz", [f"cue threshold: {NEAR} Hz > 500 Hz"]),
        (V + "F2 onset > 1 Hz", V + "F2 offset > 1 Hz", ["cue threshold: 0% > 100%"]),
        (
            V + "F2 > 1 Hz",
            V + "F2 > (1 Hz if gender is male else 2 Hz)",
            ["cue threshold: 1 Hz > 1 Hz if gender is male else 2 Hz"],
        ),
        (
            V + "F2 > (1 Hz if snr > 5 dB else 2 Hz)",
            V + "F2 > (1 Hz if snr > 5 dB else 3 Hz)",
            ["cue threshold: 2 Hz > 3 Hz"],
        ),
        (V + "F2 > 1 Hz", V + "F2 >= 1 Hz", ["cue condition: F2 > 1 Hz > F2 >= 1 Hz"]),
        (V + "phone[1] is front", V + "phone[1] is back", ["cue condition: phone[1] is front > phone[1] is back"]),
        (V + "a > 1 unless b > 1", V + "a > 1 and b <= 1", ["cue condition: a > 1 unless b > 1 > a > 1 and b <= 1"]),
        (V + "a > 1\nlet a = b + c", V + "a > 1\nlet a = b", ["cue condition: (b + c) > 1 > b > 1"]),
        (V + "a > 1", "strong velar: a > 2", ["cue strength: weak > strong", "cue threshold: 1 > 2"]),
        (
            V + "a > 1",
            "weak exclusion dental: a > 1",
            ["cue polarity: preference > exclusion", "cue class: velar > dental"],
        ),
        (
            "strong velar: a > 1",
            'weak velar "strong velar" weight 2: a > 1',
            ["cue strength: strong > weak", "cue weight: None > 2"],
        ),
        (V + "a > 1", "weak velar weight 0: a > 1", ["cue weight: 1 > 0"]),
        (
            V + "a > 1",
            "weak dental: b > 1",
            ["cue added: None > weak dental: b > 1", "cue removed: weak velar: a > 1 > None"],
        ),
        ('weak velar "m": a in 1 to 2', 'weak velar "n": a in 1 to 3', ["cue renamed: m > n", "cue threshold: 2 > 3"]),
        (V + "a > s and b > s\nlet s = <1,2>", V + "a > <1,2> and b > <1,2>", ["cue sharing: 2 versions > 4 versions"]),
        (TREE, TREE.replace('"a"', '"c"'), ["cue renamed: a > c"]),
        (TREE, TREE.replace('if "a"', 'if "b"'), ['tree question: "a" > "b"']),
        (
            TREE,
            TREE.replace("18 dB: dental", "20 dB: velar"),
            ["tree threshold: 18 dB > 20 dB", "tree leaf: dental > velar"],
        ),
        (
            TREE,
            CUES + 'decide by tree: if "a": velar else: labial',
            ["tree branch: if snr < 18 dB: dental\nelse: labial > labial"],
        ),
        (CUES, CUES + 'steer: if "a": stop else: auto', ['steering added: None > if "a": stop\nelse: auto']),
        ("", "decide by vote", ["method changed: tree > vote"]),
        (
            "",
            "set window = 25 ms\nset formant ceiling = 5 kHz",
            ["setting changed: 20 ms > 25 ms", "setting changed: fitted > 5000 Hz"],
        ),
        ("class c = s", "class c = s z", ["phone class changed: s > s z"]),
        (
            "classify place of stop",
            "classify place of nasal",
            ["study changed: classify place of stop > classify place of nasal"],
        ),
        (
            "classify place of stop",
            "classify voicing of stop",
            ["study changed: classify place of stop > classify voicing of stop"],
        ),
        (
            "ask snr",
            "ask snr in 4 intervals\nvary by gender",
            ["ask removed: snr > None", "ask added: None > snr in 4 intervals", "vary by added: None > gender"],
        ),
        (CLUSTER + "if snr < 1 dB: m1 else: m2", CLUSTER + "if snr < 1 dB: m2 else: m2", ["tree leaf: m1 > m2"]),
        (
            CLUSTER + "if a < 1: m1 else: m2",
            CLUSTER + "if a < 1: if b < 1: m1 else: m2 else: m3",
            ["tree branch: m1 > if b < 1: m1\nelse: m2"],
        ),
    ],
)
def test_changes(old, new, expected):
    assert [f"{c.subject} {c.kind}: {c.old} > {c.new}" for c in changes(old, new)] == expected
    assert len(changes(new, old)) == len(expected)


def test_a_moved_let_shows_in_each_cue_that_uses_it():
    cues = 'weak velar "a": F2 in zone\nweak velar "b": burst peak in zone\nweak velar "c": F1 > 1 Hz\n'
    found = changes(cues + "let zone = 1200 Hz to 2 kHz", cues + "let zone = 1.3 kHz to 2 kHz")
    expected = ("let zone = … to 2 kHz", Move(1.2, 1.3, 0.1, "kHz"))
    assert {c.name: (c.place, c.move) for c in found} == {"a": expected, "b": expected}


tests = st.builds("{} {} {}".format, st.sampled_from("ab"), st.sampled_from(["<", "<=", ">", ">="]), st.integers(0, 1))
conditions = st.recursive(
    tests,
    lambda c: st.builds("({} {} {})".format, c, st.sampled_from(["and", "or", "unless"]), c) | c.map("(not {})".format),
    max_leaves=3,
)


@given(st.lists(conditions, min_size=20, max_size=20))
def test_conditions_called_the_same_have_the_same_truth_table(texts):
    from cuelang.compiler.lowering import form_of, lower
    from cuelang.runtime.values import _OPERATORS

    def truth(term):
        if hasattr(term, "operator"):
            return _OPERATORS[term.operator](*map(truth, term.args))
        return grid["ab".index(term.name)] if hasattr(term, "name") else term.value

    grid = np.array(list(itertools.product([-1, 0, 0.5, 1, 2, np.nan], repeat=2))).T
    source = "\n".join(f'weak velar "{i}": {text}' for i, text in enumerate(texts))
    tables = {}
    for cue in cuelang.check({"a.cues": source}).rules.cues:
        found = truth(lower(cue.condition)).tolist()
        assert tables.setdefault(form_of(cue.condition).key, found) == found


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=9))
def test_the_exact_test_against_every_flip_of_signs(net):
    sums = [abs(np.dot(signs, net)) for signs in itertools.product([1, -1], repeat=len(net))]
    assert sign_flip(np.array(net)) == pytest.approx(np.mean(np.array(sums) >= abs(sum(net))))


def test_a_gain_on_one_speaker_is_not_more_than_chance():
    speakers, wrong = np.repeat(np.arange(10), 50), np.zeros(500, bool)
    assert paired_test(wrong, speakers == 0, speakers, "speaker").p == 1
    spread = paired_test(wrong, np.arange(500) % 10 == 0, speakers, "speaker")
    assert (spread.p, spread.change) == (pytest.approx(2 / 2**10), 0.1)
    assert spread.interval == pytest.approx((0.0696, 0.1304), abs=1e-4)  # as for 500 independent tokens


def tuned(threshold, where="", name="high"):
    return (
        f'classify kind of every token {where}\nweak a "{name}": `x` > {threshold}\n'
        f'decide by tree: if "{name}": a else: if `y` > 1.5: b else: c\n'
    )


def test_the_effect_on_the_tokens_that_both_studies_take(table):
    effect = cuelang.diff({"a": tuned(0, "where `noise` < 1")}, {"a": tuned(1.5, "where `noise` > -1")}, table).effect
    rows = dict(enumerate(csv.DictReader(table.read_text().splitlines()), 1))
    shared = {i: row for i, row in rows.items() if -1 < float(row["noise"]) < 1}
    moved = {str(i): row["kind"] for i, row in shared.items() if 0 < float(row["x"]) <= 1.5}
    assert effect.shared == len(shared) < effect.old.scores.tokens
    assert {token["token"]: token["class"] for token in effect.tokens} == moved
    assert effect.broken == list(moved.values()).count("a")
    assert effect.test.change == pytest.approx((effect.mended - effect.broken) / len(shared))
    assert effect.accuracy[1] - effect.accuracy[0] == pytest.approx(effect.test.change)
    assert (effect.test.by, effect.test.groups, effect.test.significant) == ("speaker", 12, True)
    assert effect.cues[0][0].fired == sum(float(r["x"]) > 0 and float(r["noise"]) < 1 for r in rows.values())


def test_each_change_of_class_counts_its_mended_and_broken_tokens(table):
    effect = cuelang.diff({"a": tuned(0)}, {"a": tuned(1.5)}, table).effect
    moved = [row for row in csv.DictReader(table.read_text().splitlines()) if 0 < float(row["x"]) <= 1.5]
    kinds = {
        "b": [row["kind"] for row in moved if float(row["y"]) > 1.5],
        "c": [row["kind"] for row in moved if float(row["y"]) <= 1.5],
    }
    assert sorted(effect.flows) == [("a", new, len(own), own.count(new), own.count("a")) for new, own in kinds.items()]


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (tuned(0), "No token changes class"),
        (tuned(1.5), "is more than chance"),
        (tuned(0.01), "could be chance"),
        (tuned(0).partition("decide")[0], "The new rules were tuned on parts of the corpus, and tested on the rest"),
        (tuned("<0,1>"), "Held-out accuracy"),
        ("classify speaker of every token\ndecide by tree: s1", "They share 0"),
    ],
)
def test_verdicts(new, said, table, tmp_path, run):
    (tmp_path / "old.cues").write_text(tuned(0))
    (tmp_path / "new.cues").write_text(new)
    assert said in run("diff", tmp_path / "old.cues", tmp_path / "new.cues", "--corpus", table).output


def test_the_three_outputs_and_the_exit_code(table, tmp_path, run):
    old, new, name = tmp_path / "old.cues", tmp_path / "new.cues", "[red]a|b <i>"
    old.write_text(tuned(0, name=name))
    new.write_text(tuned(1.5, name=name))
    text, markdown, data = (run("diff", old, new, "--corpus", table, *f) for f in ([], ["--markdown"], ["--json"]))
    assert f'~ cue "{name}"\n    `x` > 0 → 1.5  (+1.5)' in text.stdout
    assert r"| \[red\]a\|b \<i\> |" in markdown.stdout
    result = json.loads(data.stdout)
    assert result["changes"][0]["move"] == {"old": 0, "new": 1.5, "by": 1.5, "unit": ""}
    assert result["effect"]["new"]["accuracy"] == cuelang.evaluate(new, table).scores.accuracy
    assert text.exit_code == 0
    assert [run("diff", old, *rest, "--exit-code").exit_code for rest in ([old], [new], [])] == [0, 1, 2]


def test_the_screen_counts_the_speakers_on_whom_the_change_is_better_and_worse(run, tmp_path):
    # Raising the threshold mends two tokens of each of five speakers, and breaks one token of the sixth.
    rows = [f"s{n},{token},0" for n in range(6) for token in ("a,3", "a,3", "c,-1", "c,-1", "c,-1")]
    rows += [f"s{n},c,1,0" for n in range(5)] * 2 + ["s5,a,1,0"]
    (tmp_path / "a.csv").write_text("\n".join(["speaker,kind,x,y", *rows]))
    for name, threshold in (("old", 0), ("new", 1.5)):
        (tmp_path / f"{name}.cues").write_text(tuned(threshold))
    said = run("diff", tmp_path / "old.cues", tmp_path / "new.cues", "--corpus", tmp_path / "a.csv").output
    assert "75.6% → 97.6% on 41 tokens: 10 became right, and 1 became wrong" in said and "+22.0 points" in said
    # Of the 64 patterns of signs, 4 give a sum that is 9 or more from zero.
    assert re.search(r"p = 0\.06[23]: the new rules are better on 5 of 6 speakers, worse on 1\.", said)
