"""The Methods of a paper, written from the record of what one run did.

Each sentence must be true as it stands. `tests/report/test_methods.py` holds every one against a run in which it is
true and a run in which it is not, and fails for a sentence that it does not know.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cuelang import __version__
from cuelang.compiler.rules import Clustering, RuleSet, Weighting, leaves
from cuelang.learn.cluster.gaussians import DIMENSIONS
from cuelang.learn.intervals import FEWEST_GROUPS, RESAMPLES
from cuelang.learn.tuning import Strategy
from cuelang.measures.screening import MISFIT, NO_SPEECH, OVERLAPPED
from cuelang.runtime.decide import rule_of
from cuelang.studies.classify.results import Evaluation
from cuelang.studies.cluster.results import ClusterEvaluation
from cuelang.studies.procedure import CueTuning, Material, Measurement, ModelTying, Procedure
from cuelang.studies.results import StudyResult
from cuelang.studies.tables import Figure
from cuelang.studies.verdict import Edits, Hindsight, MainScore, Standing, Verdict
from cuelang.tools.report.checked import checked
from cuelang.tools.report.measuring import also_measured, defined, listed, measured
from cuelang.tools.review.checking import Checking
from cuelang.wording import counted

_MOST_CLASSES = 12  # that a sentence lists; a round number

# What follows a count of tokens that were left out, by the reason that the run gave.
_LEFT_OUT = {
    "'where' is false": "that did not meet the condition “{condition}”",
    "'where' is unknown": "for which the condition “{condition}” could not be judged",
    MISFIT: "whose labels did not fit the sound",
    NO_SPEECH: "with no speech under the labels",
    OVERLAPPED: "that overlapped another speaker's speech",
    "no aspiration in the label": "whose label did not show aspiration or its absence",
    "not transcribed": "in untranscribed speech",
    "overlaps another phone": "whose label overlapped another",
    "beyond the audio": "that lay beyond the end of the recording",
    "excluded by x": "that we excluded by hand",
    "not labelled": "that had no label",
}
_TOKENS_OF_SCORE = {
    Standing.TRAINING: "On the tokens that the rules had been tuned on",
    Standing.PERHAPS_TRAINING: "On these tokens, which the rules may have been tuned on",
    Standing.PARTLY_TRAINING: "On these tokens, some of which the rules had been tuned on",
    Standing.KNOWN_SPEAKERS: "On these new tokens, some from speakers that the rules had been tuned on",
    Standing.NEW: "On these tokens, which the rules had not been tuned on",
    Standing.UNRECORDED: "On these tokens",
}
_HINDSIGHT = {
    Hindsight.TUNED_BEFORE: "The cues had been tuned on some or all of these tokens before, so the test is optimistic.",
    Hindsight.PERHAPS_TUNED_BEFORE: (
        "The cues had been tuned before, on tokens that they do not record, so the test may be optimistic."
    ),
    Hindsight.REFINED: "The cues had been refined on some or all of these tokens, so the test is optimistic.",
    Hindsight.STEERED: "The choices made by hand were made with all tokens in view, so the test is optimistic.",
}


def methods(
    result: StudyResult,
    procedure: Procedure,
    of_figures: Measurement | None,
    analyses: Sequence[str],
    checking: Checking,
) -> tuple[str, ...]:
    """Paragraphs on the tokens, the measures, the rules, the test, and the tables and figures.

    `of_figures` is what was measured for the figures alone, and `analyses` are the sentences that they bring.
    """
    measurement, material = procedure.measurement, procedure.material
    assert measurement
    rules = _clusters if isinstance(result, ClusterEvaluation) else _classifier
    paragraphs = [
        tokens_analysed(material),
        [*measured(measurement, material), *_cepstra(result.rules)],
        defined(measurement, material),
        checked(checking),
        [*rules(result.rules, procedure), *_earlier_tuning(result.verdict)],
        [*_folds(procedure, result.verdict), *_scores(result, procedure)],
        [*(also_measured(of_figures, measurement, material) if of_figures else ()), *dict.fromkeys(analyses)],
    ]
    return tuple(filter(None, map(" ".join, paragraphs)))


def tokens_analysed(material: Material) -> Iterator[str]:
    tokens = f"{counted(material.tokens, 'token')} (“{material.phones}”)"
    if material.speakers and not material.speakers_are_guessed:
        tokens += f" from {counted(material.speakers, 'speaker')}"
    yield f"We analysed {tokens} with cuelang {__version__}."
    if material.speakers_are_guessed:
        folders = counted(material.speakers, "folder")
        yield f"The recordings came in {folders}, and we took each folder to hold one speaker."
    if material.without_speaker == material.tokens:
        yield "The speakers were not identified."
    elif material.without_speaker:
        yield f"The speaker was not identified for {material.without_speaker:,} of the tokens."
    if material.durations:
        size = f"{counted(len(material.durations), 'recording')} ({_length(sum(material.durations))})"
        yield f"The corpus held {size}, sampled at {listed([f'{rate / 1000:g}' for rate in material.rates])} kHz."
    else:
        yield f"The tokens and their measurements were read from a table of {counted(material.rows, 'row')}."
    if material.guessed_vowels:
        yield (
            "Only some phones were labelled, and the vowel was found automatically in the sound for "
            f"{counted(material.guessed_vowels, 'token')}."
        )
    if len(material.classes) > _MOST_CLASSES:
        yield f"There were {len(material.classes)} classes."
    elif material.classes:
        classes = listed([f"{name} (n = {count:,})" for name, count in material.classes.items()])
        yield f"The classes were {classes}." if len(material.classes) > 1 else f"The only class was {classes}."
    yield from _losses(material)


def _length(seconds: float) -> str:
    return f"{seconds / 60:,.1f} minutes" if seconds >= 120 else f"{seconds:.1f} seconds"


def _losses(material: Material) -> Iterator[str]:
    if material.labels_were_checked:
        yield "The labels were screened automatically for their fit to the sound."
    elif material.durations:
        yield "The labels were not checked against the sound."
    reasons = reasons_left_out(material)
    if not reasons:
        yield "No token was left out."
    elif len(reasons) == 1:
        yield f"We left out a further {counted(sum(reasons.values()), 'token')} {next(iter(reasons))}."
    else:
        each = listed([f"{count:,} {reason}" for reason, count in reasons.items()])
        yield f"We left out a further {sum(reasons.values()):,} tokens: {each}."
    shares = material.set_aside
    if any(removed for removed, _ in shares.values()):
        if len(shares) > _MOST_CLASSES:
            shares = {name: share for name, share in shares.items() if share[0]}
        each = listed([f"{removed:,} of {count:,} for {name}" for name, (removed, count) in shares.items()])
        yield f"The tokens that screening removed were {each}."


def reasons_left_out(material: Material) -> dict[str, int]:
    """The count for each reason, in words that follow the count and need no knowledge of the language."""
    reasons = {}
    for reason, count in material.left_out.items():
        if reason in _LEFT_OUT:
            reasons[_LEFT_OUT[reason].format(condition=material.condition)] = count
        elif reason.startswith("no "):  # as in "no place in the label"
            reasons["whose class was unknown or not among those studied"] = count
        else:
            reasons[f"({reason})"] = count
    return reasons


def _cepstra(rules: RuleSet) -> Iterator[str]:
    if isinstance(rules.study, Clustering) and rules.study.states:
        yield (
            f"Each phone was cut into {counted(rules.study.states, 'state')} of equal length, and described by 13 "
            "mel-frequency cepstral coefficients less the speaker's mean, with their first and second derivatives. "
            f"Linear discriminant analysis reduced these to {DIMENSIONS} dimensions."
        )


def _clusters(rules: RuleSet, procedure: Procedure) -> Iterator[str]:
    assert isinstance(rules.study, Clustering)
    models = counted(len({leaf for tree in rules.trees.values() for leaf in leaves(tree)}), "Gaussian model")
    if rules.study.states:
        yield f"A decision tree for each state of each phone tied its contexts, giving {models} in all."
    else:
        measures = listed([topic.text for topic in rules.study.measures])
        yield f"A decision tree divided the tokens among {models} of {measures}."
    if not isinstance(tying := procedure.tuning, ModelTying):
        return
    variance = " with the variance held fixed" if rules.study.states else ""
    yield (
        f"Each split was the one that most raised the likelihood of the training tokens{variance} "
        f"(after Fügen and Rogina 2000), and had to leave at least {counted(tying.least_tokens, 'token')} on each side."
    )
    if tying.topics:
        yield f"The questions were about {listed(tying.topics)}."
    yield from _clustered_topics(rules)
    if tying.models_wanted:
        yield f"The number of models to aim for was set beforehand, at {tying.models_wanted:,}."
    else:
        yield "The number of models was chosen by cross-validation within the training tokens."


def _clustered_topics(rules: RuleSet) -> Iterator[str]:
    if topics := [topic.text for topic in (*rules.asks, *rules.varies) if topic.clustered]:
        yield f"The values of {listed(topics)} were merged bottom-up by an entropy distance, to form groups."


def _classifier(rules: RuleSet, procedure: Procedure) -> Iterator[str]:
    rule, cues = rule_of(rules), [cue for cue in rules.cues if not cue.is_prior]
    used = [cue for cue in cues if rule.uses(cue)]
    if not used:
        using = "no cue"
    elif len(used) == len(cues):
        using = counted(len(cues), "cue")
    else:
        using = f"{len(used)} of the {len(cues)} cues"
    if rule.tree:
        size = len(leaves(rule.tree))
        tree = f"a decision tree with {size} {'leaf' if size == 1 else 'leaves'}"
        yield f"Tokens were classified by {tree}, which used {using}."
        yield "A question whose answer was unknown was answered with no."
    else:
        yield f"Tokens were classified by a weighted vote, which used {using}."
        yield "Each weak cue added its weight to the score of one class or subtracted it, and the highest score won."
        if any(cue.graded for cue in used):
            yield (
                "The weight of a graded cue was scaled by its strength, which ran linearly from 0 to 1 between two "
                "ends and took a fixed value where the measure was unknown."
            )
        if any(cue.strength == "strong" for cue in used):
            yield "A strong cue that fired decided or excluded its class outright, unless another one contradicted it."
        if not all(cue.graded for cue in used):
            yield "A yes-or-no cue whose answer was unknown did not fire."
    if isinstance(procedure.tuning, CueTuning):
        yield from _tuning(rules, procedure.tuning)


def _tuning(rules: RuleSet, tuning: CueTuning) -> Iterator[str]:
    if tuning.given_sets:
        yield f"We tuned {counted(tuning.given_sets, 'threshold')} over values that were listed beforehand."
    if tuning.automatic_sets:
        thresholds = counted(tuning.automatic_sets, "threshold")
        yield f"We tuned {thresholds} over round values that spanned the measurements of all tokens."
    if tuning.tuned_ramps:
        cues = counted(tuning.tuned_ramps, "graded cue")
        yield f"The ends of {cues} were chosen among round values near percentiles of the training tokens."
    yield from _strong_cues(rules, tuning)
    if rule_of(rules).tree:
        yield from _growth(rules, tuning)
    else:
        yield "The weights were fitted by multinomial logistic regression with a ridge penalty, bounded at zero."
        if tuning.pooled:
            yield "The weights of the graded cues were drawn toward their mean, by an empirical Bayes estimate."
    if rules.weighting is Weighting.CLASSES:
        yield "Tokens were weighted so that each class counted equally in tuning."
    if rules.varies:
        what = "Thresholds" if rule_of(rules).tree else "Thresholds and weights"
        topics = listed([topic.text for topic in rules.varies])
        yield f"{what} could differ by {topics} where the data supported it, and {tuning.varied or 'none'} did."
    yield from _clustered_topics(rules)


def _strong_cues(rules: RuleSet, tuning: CueTuning) -> Iterator[str]:
    if tuning.promise is None:
        if any(cue.strength == "strong" for cue in rules.cues):
            yield "Strong cues were tuned like the others, with no minimum of precision."
        return
    yield (
        f"A strong cue had to be right in at least {100 * tuning.promise:g}% of the training tokens that it fired on, "
        "at the one-sided 95% lower bound (Wilson 1927)."
    )
    if names := [f"“{name}”" for name in tuning.made_weak]:
        subject, verb = ("The cue", "was") if len(names) == 1 else ("The cues", "were")
        yield f"{subject} {listed(names)} failed this test and {verb} treated as weak."


def _growth(rules: RuleSet, tuning: CueTuning) -> Iterator[str]:
    strategy = tuning.strategy
    if rules.asks:
        yield f"Besides the cues, the tree could ask about {listed([topic.text for topic in rules.asks])}."
    if tuning.steered:
        yield f"We decided by hand what to ask, or to stop, at {counted(tuning.steered, 'node')} of the tree."
    is_strong_first = strategy.name == "strong-first" and any(cue.strength == "strong" for cue in rules.cues)
    if is_strong_first:
        yield "The strong cues were asked first, in order of how often they fired."
    node = "Every other node" if tuning.steered or is_strong_first else "Each node"
    if strategy.name == "paper":
        yield from _rules_of_paper(node, strategy)
    else:
        yield (
            f"{node} took the question that removed most entropy, less the logarithm of the number of versions tried. "
            "It was split only if that score, in nats, reached the logarithm of the number of tokens."
        )
    if len(leaves(rules.trees[None])) >= strategy.max_leaves:
        yield f"Growth stopped at the limit of {strategy.max_leaves:,} leaves."


def _rules_of_paper(node: str, strategy: Strategy) -> Iterator[str]:
    fewest = counted(strategy.min_fired, "token")
    yield (
        f"{node} took the question that removed most entropy, among those that were true of at least {fewest}. "
        f"It was not split if its error was under {100 * strategy.stop_error:g}% "
        f"or it held under {100 * strategy.min_node:g}% of the tokens."
    )


def _earlier_tuning(verdict: Verdict) -> Iterator[str]:
    record = verdict.earlier
    if record is None:
        if not verdict.standing.is_cross_validated:
            yield "The rules were applied as written, with no tuning in this analysis."
        return
    before = f"tuned with cuelang {record.version} on {counted(record.tokens, 'token')}"
    if verdict.standing.is_cross_validated:
        yield f"Tuning started from rules that had already been {before}."
    elif verdict.edits is Edits.NONE:
        yield f"The rules had been {before}, and were applied unchanged."
    elif verdict.edits is Edits.EDITED:
        yield f"The rules had been {before}, and were then edited by hand."
    else:
        yield f"The rules had been {before}."


def _folds(procedure: Procedure, verdict: Verdict) -> Iterator[str]:
    if not procedure.folds:
        return
    unit = procedure.unit
    yield f"The rules were tested by {procedure.folds}-fold cross-validation, with all tuning redone in each fold."
    if unit == "token":
        yield "The tokens were dealt to the folds in turn, without regard to their class."
    else:
        yield (
            f"The {unit}s were divided into folds with about the same number of tokens, without regard to class, "
            f"so that no {unit} was in both training and test."
        )
    if unit not in ("speaker", "folder"):
        yield "Too few speakers were identified to hold any out, so the test may not hold for new speakers."
    if procedure.normalizations:
        yield "Speaker normalization was done once, before the folds were made."
    if verdict.hindsight:
        yield _HINDSIGHT[verdict.hindsight]


def _scores(result: StudyResult, procedure: Procedure) -> Iterator[str]:
    own, recorded = result.main_score(), result.verdict.recorded
    if own is None:
        return
    if own.figure.interval:
        yield _interval(procedure)
    if own.standing.is_cross_validated:
        yield f"The {own.name} was {_value(own)}."
    else:
        yield f"{_TOKENS_OF_SCORE[own.standing]}, the {own.name} was {_value(own)}."
    for figure in _further_figures(result, own):
        further = replace(own, figure=figure, baseline=None)
        yield f"The {further.name} was {_value(further)}."
    # A score that may be of other rules than these has no place in a paper.
    if recorded and result.verdict.edits is Edits.NONE:
        tested = f"{counted(recorded.tokens, 'token')}; {recorded.tested_on}"
        score = f"the {recorded.figure.heading} was {_value(recorded)}"
        yield f"In cross-validation when the rules were tuned ({tested}), {score}."


def _interval(procedure: Procedure) -> str:
    if procedure.units < FEWEST_GROUPS:
        return "The 95% confidence interval of an accuracy is the score interval (Wilson 1927)."
    return (
        "The 95% confidence interval of an accuracy is the score interval (Wilson 1927), widened where needed to "
        f"cover the middle 95% of {5 * RESAMPLES:,} bootstrap samples of the {procedure.unit}s."
    )


def _value(score: MainScore) -> str:
    text, interval = score.figure.text.replace("-", "−"), score.figure.interval
    if interval:
        text += f" (95% CI {100 * interval[0]:.1f}–{interval[1]:.1%})"
    if score.figure.key == "log_likelihood":
        text += " nats per token"
    if score.baseline:
        text += f", against {score.baseline[1]:.1%} for always choosing the most frequent class"
    return text


def _further_figures(result: StudyResult, own: MainScore) -> list[Figure]:
    """The variance explained of a cluster study's other measures, or the balanced accuracy that tuning aimed at."""
    if isinstance(result, ClusterEvaluation):
        return [
            figure for figure in result.explained_figures() if figure.is_shown and figure.heading != own.figure.heading
        ]
    assert isinstance(result, Evaluation)
    balanced = [figure for figure in result.figures() if figure.key == "balanced_accuracy" and figure.is_shown]
    return balanced if result.rules.weighting is Weighting.CLASSES else []
