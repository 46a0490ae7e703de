import numpy as np
import pytest
import statsmodels.api as sm
from rich.console import Console, Group
from scipy import stats
from sklearn import metrics

import cuelang
from cuelang.compiler.rules import Weighting
from cuelang.learn.importance import losses
from cuelang.learn.intervals import ShareIntervals, central, student
from cuelang.views.results import classify_sections
from tests.tables import study, table

CUES = 'weak a "x": higher x from -2 to 2\nweak b "y": y > 0\nweak a "idle": higher z from -2 to 2'


def printed(result):
    console = Console(width=120)
    with console.capture() as capture:
        console.print(Group(*classify_sections(result)))
    return capture.get()


@pytest.fixture(scope="module")
def speech():
    """60 speakers. The weight of x is 6 for women and 3 for men, give or take 1."""
    random = np.random.default_rng(0)
    speaker = np.repeat(np.arange(60), 150)
    x, y, z = random.normal(size=(3, len(speaker)))
    own = np.where(np.arange(60) % 2, 6, 3) + random.normal(size=60)
    strengths = np.array([np.clip((x + 2) / 4, 0, 1), -1.0 * (y > 0), np.clip((z + 2) / 4, 0, 1)])
    is_a = random.logistic(size=len(x)) < own[speaker] * (strengths[0] - 0.5) + strengths[1] + 0.5
    sex = np.where(speaker % 2, "f", "m")
    corpus = table(speaker, kind=np.where(is_a, "a", "b"), x=x, y=y, z=z, sex=sex)
    return cuelang.optimize(study(f"vary by sex, speaker\n{CUES}"), corpus), strengths, is_a, speaker, own, corpus


def test_weights_and_intervals_are_statsmodels(speech):
    result, strengths, is_a, speaker, _, _ = speech
    found = [(list(result.weights.values()), speaker >= 0)]
    found += [([g.weight for g in result.group_weights if g.group == "f"], speaker % 2 == 1)]
    for weights, rows in found:
        model = sm.Logit(is_a[rows], sm.add_constant(strengths.T[rows], prepend=False))
        theirs = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": speaker[rows]})
        errors = np.maximum(theirs.bse * stats.t.ppf(0.975, len(set(speaker[rows])) - 1), model.fit(disp=0).bse * 1.96)
        assert [w.weight for w in weights] == pytest.approx(theirs.params[:3], abs=0.005)
        assert [w.interval[1] - w.weight for w in weights] == pytest.approx(errors[:3], rel=0.04)
        assert [w.per_sd for w in weights] == pytest.approx(theirs.params[:3] * strengths.std(axis=1), abs=0.002)
    assert result.weights["x"].per_unit == pytest.approx(result.weights["x"].weight / 4)


def test_three_classes_are_statsmodels_multinomial():
    random = np.random.default_rng(1)
    x = random.random(3000)
    kind = (np.array([0 * x, 2 * x - 1, 4 * x - 2]) + random.gumbel(size=(3, 3000))).argmax(axis=0)
    cues = "weak b: higher x from 0 to 1\nweak c: higher x from 0 to 1"
    result = cuelang.optimize(study(cues), table(kind=np.array(list("abc"))[kind], x=x))
    theirs = sm.MNLogit(kind, sm.add_constant(x)).fit(disp=0)
    assert [w.weight for w in result.weights.values()] == pytest.approx(theirs.params[1], abs=0.005)


def test_every_speaker_is_listed_and_partly_pooled(speech):
    result, strengths, is_a, speaker, own, _ = speech
    rows = [r for r in result.as_json()["group_weights"] if (r["by"], r["cue"]) == ("speaker", "x")]
    rows.sort(key=lambda row: int(row["group"]))
    alone = [sm.Logit(is_a[speaker == i], sm.add_constant(strengths.T[speaker == i])).fit(disp=0) for i in range(60)]
    errors = np.array([[row["weight"] for row in rows], [fit.params[1] for fit in alone]]) - own
    assert (errors[0] ** 2).mean() < 0.85 * (errors[1] ** 2).mean()
    assert np.mean([row["interval_low"] < w < row["interval_high"] for row, w in zip(rows, own, strict=True)]) > 0.88
    assert rows[0]["spread"] == pytest.approx(own.std(), rel=0.2)
    differences = {g.weight.cue: g.difference for g in result.group_weights if g.group == "f"}
    assert differences["x"][0] > 0 > differences["y"][0] * differences["y"][1]


@pytest.mark.parametrize("method", ["vote", "tree"])
def test_the_loss_is_that_of_tuning_without_the_cue(method):
    random = np.random.default_rng(2)
    x, y, z = random.normal(size=(3, 4000))
    kind = np.where(random.logistic(size=4000) < 3 * (x > 0) + 4 * (y > 1) - 2, "a", "b")
    corpus = table(np.arange(4000) % 20, kind=kind, x=x, y=y, z=z)
    cues = {"twin": "y > 1", "other twin": "y > 1.001", "idle": "z > 0", "x": "x > 0"}

    def tuned(names):
        text = "\n".join(f'weak a "{name}": {cues[name]}' for name in names)
        return cuelang.optimize(study(f"decide by {method}\n{text}"), corpus)

    whole = tuned(cues)
    assert next(iter(whole.losses)) == "x"
    for name, loss in whole.losses.items():
        assert loss.lost == pytest.approx(
            whole.scores.accuracy - tuned(cues.keys() - {name}).scores.accuracy, abs=0.001
        )
    assert "nats" not in printed(whole)


def test_all_groups_thresholds_are_kept_and_the_terminal_says_what_it_cuts(speech):
    result = cuelang.optimize(study("vary by speaker\nweak a: x > <-1,0,1>"), speech[-1])
    assert len(result.as_json()["group_thresholds"]) == 60
    assert "Of 60 groups by speaker, these are the 20 largest" in printed(result)


def test_a_rare_class_shows_in_the_scores_and_the_tree():
    random = np.random.default_rng(3)
    rare = random.random(4000) < 0.05
    corpus = table(kind=np.where(rare, "a", "b"), x=random.normal(size=4000) + rare)
    cues = 'let cut = <0.5,9>\nweak a "x": x > cut and x < <-9,9>'
    text = printed(cuelang.optimize(study(cues), corpus))
    assert "1 more question not shown: every answer gives b" in text
    assert "Balanced accuracy 50.0%" in text and "missed: a" in text
    result = cuelang.optimize(study(f"balance classes\n{cues}"), corpus)
    assert "x? x > cut and x < 9 [0.5]" in printed(result)
    scored = cuelang.evaluate(result.files, corpus)
    assert "x? x > cut and x < 9 [0.5]" in printed(scored)
    true, predicted = np.where(rare, "a", "b"), cuelang.classify(result.files, corpus).predicted.tolist()
    assert scored.as_json()["kappa"] == pytest.approx(metrics.cohen_kappa_score(true, predicted))
    assert scored.as_json()["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(true, predicted))


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 200, np.inf])
@pytest.mark.parametrize("level", [0.95, 0.9999])
def test_students_t(level, freedom):
    assert student(level, freedom) == pytest.approx(stats.t.ppf((1 + level) / 2, freedom), rel=1e-8)


@pytest.mark.parametrize(("weighting", "lost"), [(Weighting.TOKENS, 0.1), (Weighting.CLASSES, 0.5)])
def test_a_loss_is_of_the_accuracy_that_the_rules_are_tuned_for(weighting, lost):
    # Without the cue, the rare class is never found.
    true = (np.arange(200) % 10 == 0).astype(int)
    found = losses(true, {"cue": np.zeros(200, int)}, true, np.arange(200) // 20, weighting)["cue"]
    assert found.lost == pytest.approx(lost)
    assert found.interval == pytest.approx((lost, lost))  # Every speaker is alike.


def test_a_resampled_interval_is_the_middle_95_percent():
    assert central(np.arange(1001)) == (25, 975)


def test_the_interval_of_a_share_agrees_with_scipys_bootstrap_of_the_speakers():
    shares = np.random.default_rng(0).integers(30, 100, 40)
    speakers = np.repeat(np.arange(40), 100)
    right = np.arange(4000) % 100 < shares[speakers]
    theirs = stats.bootstrap([shares / 100], np.mean, method="percentile", random_state=0).confidence_interval
    assert ShareIntervals(speakers).of(np.flatnonzero(right), np.arange(4000)) == pytest.approx(theirs, abs=0.006)


def test_a_cue_for_a_class_without_tokens_has_no_weight():
    x = np.random.default_rng(0).normal(size=200)
    corpus = table(np.arange(200) % 10, np.where(x + np.sin(np.arange(200)) > 0, "p", "t"), x=x)
    cues = 'classify place of stop\nweak labial "p": higher x\nweak velar "k": lower x'
    weights = cuelang.optimize({"a.cues": cues}, corpus).weights
    assert weights["p"].weight > 0
    assert (weights["k"].weight, weights["k"].interval) == (None, None)


def test_the_terminal_gives_the_median_and_the_ends_of_the_speakers_weights(speech):
    result = speech[0]
    weights = [each.weight.weight for each in result.group_weights if (each.by, each.weight.cue) == ("speaker", "x")]
    below_title = printed(result).partition("partly pooled")[2]
    row = next(line.split() for line in below_title.splitlines() if line.split()[:2] == ["x", "60"])
    assert [row[2], row[3], row[5]] == [f"{value:.2f}" for value in np.percentile(weights, [50, 0, 100])]


@pytest.mark.parametrize("method", ["vote", "tree"])
def test_a_cue_that_helps_only_one_speaker_is_no_loss_on_unseen_speakers(method):
    """That speaker is tested only by rules that were tuned without her, and to which the cue meant nothing."""
    speaker, is_a = np.repeat(np.arange(10), 100), np.arange(1000) % 5 < 2
    x, y = (np.where(is_a & telling, 1.0, -1.0) for telling in (speaker > 0, speaker == 0))
    corpus = table(speaker, kind=np.where(is_a, "a", "b"), x=x, y=y)
    result = cuelang.optimize(study(f'decide by {method}\nweak a "all": x > 0\nweak a "one": y > 0'), corpus)
    assert result.cues["one"].used and result.scores.accuracy == 0.96
    assert (result.losses["all"].lost, result.losses["one"].lost) == pytest.approx((0.36, 0))
