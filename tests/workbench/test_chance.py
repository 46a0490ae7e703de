"""Which changes between tuned rules are more than chance, and how another tree is told."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import cuelang
from cuelang.compiler.rules import Fork
from cuelang.output.record import read_record
from cuelang.views import diff_markdown
from tests.tables import study, table

LAG = 'weak b "lag": `x` > <-40..90 step 1>'
RELEASED = Path(__file__).parent.parent / "released"


def speech(seed, shift=0.0, speakers=20, between=3.0, female=0.0, y=1.0, who=None, tokens=40):
    """The classes part at an `x` of 20 plus `shift`, and `female` more for women. `y` is how well `y` parts them."""
    random = np.random.default_rng(seed)
    speaker = np.repeat(np.arange(speakers), tokens)
    is_b, is_female = random.random(len(speaker)) < 0.5, speaker % 2 == 0
    own = random.normal(0, between, speakers)[speaker] + female * is_female
    return table(
        [f"{who or seed} {each}" for each in speaker],
        kind=np.where(is_b, "b", "a"),
        gender=np.where(is_female, "f", "m"),
        x=random.normal(5 + 30 * is_b + shift + own, 10),
        y=random.normal(y * (is_b - 0.5), 1),
    )


def tuned(text, corpus):
    return cuelang.optimize(study(text), corpus).files


def estimates(files):
    return read_record(files["rules.record.toml"]).estimates


def numbers(old, new, kind="threshold"):
    return [change for change in cuelang.diff(old, new).changes if change.kind == kind]


@pytest.fixture(scope="module")
def samples():
    return [tuned(LAG, speech(seed)) for seed in range(16)]


@pytest.fixture(scope="module")
def later():
    return tuned(LAG, speech(99, shift=30))


def test_the_error_is_near_the_spread_between_samples(samples):
    values, errors = np.array([(each.value, each.error) for (each,) in map(estimates, samples)]).T
    assert 0.8 < np.sqrt(np.mean(errors**2)) / values.std(ddof=1) < 2


def test_samples_of_one_population_seldom_differ_and_a_moved_boundary_does(samples, later):
    pairs = list(itertools.combinations(samples, 2))
    assert sum(any(each.beyond_chance for each in numbers(*pair)) for pair in pairs) <= 0.05 * len(pairs)
    for sample in samples:
        (change,) = numbers(sample, later)
        assert change.beyond_chance and change.finding.interval[0] < 30 < change.finding.interval[1]


def test_the_interval_is_welchs(samples, later):
    ((old,), (new,)), (change,) = map(estimates, (samples[0], later)), numbers(samples[0], later)
    test = stats.ttest_ind_from_stats(new.value, new.error * 20**0.5, 20, old.value, old.error * 20**0.5, 20, False)
    low, high = change.finding.interval
    # At the end of a 95% interval, p is 0.05. The degrees of freedom are rounded down, which widens it a little.
    at_the_end = stats.ttest_ind_from_stats(
        high - low, new.error * 20**0.5 * 2, 20, 0, old.error * 20**0.5 * 2, 20, False
    )
    assert test.pvalue < 0.05 and at_the_end.pvalue == pytest.approx(0.05, abs=0.001)
    assert (low + high) / 2 == pytest.approx(change.move.by)


def test_speakers_who_differ_make_a_threshold_less_sure():
    def error(between):
        corpora = (speech(seed, speakers=6, between=between, tokens=300) for seed in range(3))
        return np.mean([estimates(tuned(LAG, corpus))[0].error for corpus in corpora])

    assert error(12) > 2 * error(0)


def test_the_views_put_findings_first_and_the_rest_in_a_line(run, tmp_path):
    cues = f'{LAG}\nweak b "other": `y` > <-2..2 step 0.05>\ndecide by vote'
    cuelang.optimize(study(cues), speech(1)).save(tmp_path / "old")
    cuelang.optimize(study(cues), speech(2, shift=30)).save(tmp_path / "new")
    sides = ("diff", tmp_path / "old", tmp_path / "new")
    for shown in (run(*sides).stdout, run(*sides, "--markdown").stdout):
        assert shown.index("Beyond chance") < shown.index("95% interval of the change") < shown.index("Could be chance")
        assert 'cue "lag"' in shown and 'cue "other"' not in shown and "1 by more than chance" in shown
    assert 'cue "other"' in run(*sides, "--all").stdout
    first, *rest = json.loads(run(*sides, "--json").stdout)["changes"]
    assert first["beyond_chance"] is True and first["interval"][0] < 30 < first["interval"][1]
    assert {change["beyond_chance"] for change in rest} == {False}


def test_without_a_record_of_the_number_there_is_no_verdict(samples, later):
    alone = {"rules.cues": later["rules.cues"]}
    edited = {**later, "rules.cues": later["rules.cues"].replace("`x` > ", "`x` > 1")}
    for new in (alone, edited, study(LAG)):
        assert [change.beyond_chance for change in numbers(samples[0], new)] == [None]
    assert "is missing or has been changed" in cuelang.diff(samples[0], alone).cautions[0]
    stored = (RELEASED / "0.2.0/tuned/vowels/vowels.cues").read_text("utf-8")
    result = cuelang.diff({"a.cues": stored}, {"a.cues": stored.replace(" weight ", " weight 1", 1)})
    assert result.changes[0].beyond_chance is None and "cuelang 0.2.0" in result.cautions[0]


def test_an_edited_record_gives_no_verdict_but_one_saved_on_windows_does(samples, later):
    def verdicts(record):
        return [change.beyond_chance for change in numbers(samples[0], {**later, "rules.record.toml": record})]

    record = later["rules.record.toml"]
    assert verdicts(record.replace("error = ", "error = 10")) == [None]
    assert verdicts(record.replace("\n", " \r\n") + "\r\n") == [True]


def test_a_record_is_not_taken_for_rules_without_cues(later, tmp_path):
    path = tmp_path / "rules.record.toml"
    path.write_text(later[path.name], "utf-8")
    with pytest.raises(cuelang.CuelangError, match="this is the record of a tuning, and holds no cues"):
        cuelang.diff(path, path)


def test_refined_cues_count_as_untuned():
    corpus = speech(1)
    refined = cuelang.refine(study('weak b "lag": relative(`x`) > <-20..20 step 5>'), corpus).files
    source = {name: text for name, text in refined.items() if "/" not in name}
    result = cuelang.diff(source, cuelang.optimize(source, corpus).files)
    assert result.changes and not any(change.subject == "reference" for change in result.changes)
    assert not result.are_two_tunings and not result.cautions


def test_the_interval_is_in_the_unit_of_the_source(tmp_path):
    path = tmp_path / "tokens.csv"
    path.write_text("kind,peak_Hz\n" + "".join(f"{'ab'[i > 50]},{50 * i}\n" for i in range(100)))
    old, new = (tuned(f"weak b: `peak` > {sets}", path) for sets in ("<1000,1100> Hz", "<3,3.1> kHz"))
    (change,) = numbers(old, new)
    assert change.finding.unit == "kHz" and 1.5 < change.finding.interval[0] < change.move.by


def test_a_set_in_a_let_is_judged_in_each_cue_that_has_it():
    cues = "let edge = <-40..90 step 1>\nweak b: `x` > edge\nweak a: `x` < edge and `y` < 9"
    changes = numbers(tuned(cues, speech(1)), tuned(cues, speech(2, shift=30)))
    assert [change.beyond_chance for change in changes] == [True, True]


@pytest.mark.parametrize("ends", ["", " from <-20..90 step 10> to <0..120 step 10>"])
def test_the_ends_of_a_graded_cue_are_judged(ends):
    old, alike, moved = (
        tuned(f"weak b: higher `x`{ends}", speech(seed, shift)) for seed, shift in enumerate((0, 0, 60))
    )
    assert not any(change.beyond_chance in (True, None) for change in cuelang.diff(old, alike).changes)
    assert [change.beyond_chance for change in numbers(old, moved) if "from" in change.place] == [True, True]


def test_weights_are_judged_and_so_is_a_prior_that_comes():
    cues = 'weak b "x": `x` > 20\nweak b "y": higher `y` from -2 to 2\ndecide by vote'
    changes = cuelang.diff(tuned(cues, speech(1, y=0.2)), tuned(cues, speech(2, y=2))).changes
    assert {change.name: change.beyond_chance for change in changes if change.name in "xy"} == {"y": True, "x": False}
    rare, common = (
        tuned(
            'weak b "y": `y` > 9\ndecide by vote',
            table(np.arange(400) % 20, kind=np.repeat(["a", "b"], sizes), y=np.ones(400)),
        )
        for sizes in ((350, 50), (50, 350))
    )
    assert {(change.kind, change.beyond_chance) for change in cuelang.diff(rare, common).changes} >= {("added", True)}


def test_each_group_of_a_varied_threshold_has_its_own_verdict():
    cues = f"{LAG}\nvary by gender"
    pooled, apart, further = (
        tuned(cues, speech(seed, female=gap, speakers=40)) for seed, gap in enumerate((0, 30, 60))
    )
    assert [each.groups for each in estimates(apart)] == [20, 20]
    (change,) = numbers(pooled, apart)
    assert change.beyond_chance and change.finding.group == "gender is f"
    assert change.finding.interval[0] < 30 < change.finding.interval[1]
    found = [change.move.by for change in numbers(apart, further) if change.beyond_chance]
    assert found == [pytest.approx(30, abs=6)]


def test_a_threshold_at_another_node_is_no_boundary():
    """The population is the same. Only the steering differs, and with it the tokens that `lag` is tuned on."""
    cues = f'{LAG}\nweak b "f": gender is f\nsteer:\n    if "f":\n'
    asked = '        if "lag": stop\n        else: stop\n'
    steerings = (f"{asked}    else: stop", f"        stop\n    else:\n{asked}")
    old, new = (tuned(cues + each, speech(seed, female=25, speakers=60)) for seed, each in enumerate(steerings))
    result = cuelang.diff(old, new)
    (change,) = numbers(old, new)
    assert change.move.by < -18 and change.beyond_chance is False
    assert (change.finding.old_under, change.finding.new_under) == ('tokens with "f"', 'tokens without "f"')
    assert "1 of them was tuned on only one branch of a tree" in diff_markdown(result)
    assert "not comparable: the old threshold" in diff_markdown(result, everything=True)
    assert 'tuned on one branch of the tree (tokens with "f"' in old["rules.cues"]


def test_a_strong_cues_threshold_is_not_judged_against_a_weak_ones(samples):
    strong = tuned(LAG.replace("weak", "strong"), speech(0, speakers=60))
    (change,) = numbers(samples[0], strong)
    assert change.move.by > 5 and change.beyond_chance is None


def test_a_cut_that_the_tree_asks_is_judged():
    old, new = (tuned("ask `x`", speech(seed, shift, speakers=10)) for seed, shift in enumerate((0, 40)))
    (at_the_top,) = (change for change in numbers(old, new) if not change.path)
    assert at_the_top.beyond_chance


def test_few_speakers_and_shared_speakers_are_told(samples):
    (caution,) = cuelang.diff(samples[0], tuned(LAG, speech(50, shift=30, speakers=2, tokens=300))).cautions
    assert "new rules were tuned on 2 speakers" in caution and "tokens, but not between speakers" in caution
    (caution,) = cuelang.diff(samples[1], tuned(LAG, speech(50, shift=30, who=1))).cautions
    assert "speakers of the same names" in caution


def test_the_voicing_boundary_of_english_is_not_that_of_french(corpora):
    cues = {"a.cues": "classify voicing of stop before vowel\nweak voiceless: VOT > <-40..60 step 2> ms"}
    result = cuelang.diff(*(cuelang.optimize(cues, corpora / name).files for name in ("english", "french")))
    (change,) = result.changes
    assert change.beyond_chance and change.move.old > 15 > 0 > change.move.new
    assert "words, but not between speakers" in result.cautions[0]


# Trees, by their decisions.

QUESTIONS = "pqrst"


def with_tree(tree):
    cues = "".join(f'weak a "{name}": `{name}` > 0\n' for name in QUESTIONS)
    return study(f"{cues}decide by tree: {tree}")


def test_another_order_of_questions_decides_the_same():
    result = cuelang.diff(
        with_tree('if "p": if "q": a else: b else: b'), with_tree('if "q": if "p": a else: b else: b')
    )
    assert not result.tree.flows and "always decide the same" in diff_markdown(result)


def test_the_cases_are_exactly_where_two_trees_disagree():
    random = np.random.default_rng(0)

    def grown(depth):
        if not depth or random.random() < 0.15:
            return random.choice(list("abc"))
        return f'if "{random.choice(list(QUESTIONS))}": {grown(depth - 1)} else: {grown(depth - 1)}'

    def decided(tree, yes):
        return decided(tree.yes if tree.question.text in yes else tree.no, yes) if isinstance(tree, Fork) else tree

    def holds(case, yes):
        wanted, _, unwanted = case.answers.partition("without")
        return all((name in yes) == (part is wanted) for part in (wanted, unwanted) for name in part.split('"')[1::2])

    for _ in range(15):
        sides = with_tree(grown(4)), with_tree(grown(4))
        told, trees = cuelang.diff(*sides).tree, [cuelang.check(side).rules.trees[None] for side in sides]
        for answers in itertools.product((True, False), repeat=len(QUESTIONS)) if told else ():
            yes = set(itertools.compress(QUESTIONS, answers))
            old, new = (decided(tree, yes) for tree in trees)
            flows = [(flow.old, flow.new) for flow in told.flows if any(holds(case, yes) for case in flow.cases)]
            assert flows == ([] if old == new else [(old, new)])


def test_a_case_that_no_token_can_have_is_not_told():
    old = with_tree("if `x` < 10: a else: if `x` < 20: b else: c")
    new = with_tree("if `x` < 20: if `x` < 10: a else: b else: c")
    assert not cuelang.diff(old, new).tree.flows


def test_large_trees_of_models_are_told_in_short():
    def chain(column, leaves):
        forks = "".join(f"if `{column}` < {i}: m{i} else: " for i in range(leaves - 1))
        return {"a.cues": f"cluster `v` of every token\ndecide by tree: {forks}last"}

    result = cuelang.diff(chain("x", 9), chain("y", 12))
    assert "leaves: 9 → 12" in diff_markdown(result) and "m3" not in diff_markdown(result)
    assert "m3" in diff_markdown(result, everything=True)


def test_a_large_tree_that_only_one_side_has_is_told_in_short():
    forks = "".join(f"if `x` < {i}: a else: " for i in range(9))
    cues = 'weak a "p": `p` > 0\ndecide by tree'
    result = cuelang.diff(study(cues), study(f"{cues}: {forks}b"))
    assert "leaves: 0 → 10" in diff_markdown(result) and "else" not in diff_markdown(result)
    assert diff_markdown(result, everything=True).count("else") == 9


def test_the_record_counts_the_tokens_on_which_trees_disagree():
    corpus = speech(1)
    grown = tuned('weak b "x": `x` > 20\nweak b "y": `y` > 0', corpus)
    text = grown["rules.cues"].partition("decide by tree")[0] + 'decide by tree: if "y": b else: a'
    edited = {**grown, "rules.cues": text}
    told = cuelang.diff(grown, edited, corpus)
    assert (told.tree.counted_on, told.tree.tokens) == ("old", 800)
    assert {(flow.old, flow.new): flow.tokens for flow in told.tree.flows} == {
        (old, new): tokens for old, new, tokens, _, _ in told.effect.flows
    }
