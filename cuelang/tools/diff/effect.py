"""What a change of rules does to the tokens of a corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelang.arrays import Ints
from cuelang.compiler.rules import RuleSet
from cuelang.corpus.columns import Numbers, Words
from cuelang.corpus.model import Corpus
from cuelang.errors import CorpusError
from cuelang.learn.folds import Groups, find_groups
from cuelang.learn.intervals import PairedTest, paired_test
from cuelang.learn.scores import CueScore
from cuelang.measures.run import Run
from cuelang.measures.tokens import Tokens
from cuelang.runtime.decide import decide
from cuelang.runtime.selection import Sample, draw_sample
from cuelang.runtime.values import Values
from cuelang.studies.classify.results import Evaluation
from cuelang.studies.classify.study import ClassifyStudy, assess, is_tuned, require_classification
from cuelang.studies.study import Options, cross_validate
from cuelang.studies.tables import Record
from cuelang.studies.verdict import Standing, verdict_as_written
from cuelang.tools.diff.cues import Pair, pair_cues
from cuelang.tools.predictions import identity

_IDENTIFYING_COLUMNS = ("token", "recording", "speaker", "word", "label", "start")


@dataclass(frozen=True, eq=False)
class Effect:
    old: Evaluation  # each on the tokens of its own study
    new: Evaluation
    cues: tuple[tuple[CueScore | None, CueScore | None], ...]
    shared: int  # tokens that both studies take, and give the same true class
    # These name sides, as "old" and "new".
    tuned: tuple[str, ...]  # tuned here, in folds; the others are applied as they are written
    trained: tuple[str, ...]  # tuned on some of these tokens before, so that no test is fair
    is_training_sure: bool  # False if they have no record, and only their number of tokens suggests it
    refined: tuple[str, ...]  # those of them that `refine` wrote, whose sets were still open
    same_speakers: tuple[str, ...]  # tuned before on other tokens, of speakers with the same names
    steered: tuple[str, ...]
    folds: str | None  # on whom the sides that were tuned here are held out
    accuracy: tuple[float, float] | None = None  # on the shared tokens; None without any
    test: PairedTest | None = None  # None if a side is `trained`
    tokens: tuple[Record, ...] = ()  # the shared tokens whose predicted class changed

    @property
    def mended(self) -> int:
        return sum(token["new"] == token["class"] for token in self.tokens)

    @property
    def broken(self) -> int:
        return sum(token["old"] == token["class"] for token in self.tokens)

    @property
    def flows(self) -> list[tuple[str, str, int, int, int]]:
        """The old class, the new one, and how many tokens went that way, were mended, and were broken."""
        ways = Counter((token["old"], token["new"]) for token in self.tokens)
        true = Counter((token["old"], token["new"], token["class"]) for token in self.tokens)
        return [(old, new, n, true[old, new, new], true[old, new, old]) for (old, new), n in ways.most_common()]

    def as_json(self) -> dict[str, Any]:
        sides = {"old": self.old.scores, "new": self.new.scores}
        return {
            **{name: {"tokens": scores.tokens, "accuracy": scores.accuracy} for name, scores in sides.items()},
            "cues": [{"old": _figures(old), "new": _figures(new)} for old, new in self.cues],
            "shared_tokens": self.shared,
            "shared_accuracy": self.accuracy and dict(zip(sides, self.accuracy, strict=True)),
            "tuned_in_folds": self.tuned,
            "held_out": self.folds,
            "tuned_on_these_tokens": self.trained,
            "test": self.test and asdict(self.test) | {"significant": self.test.significant},
            "mended": self.mended,
            "broken": self.broken,
            "changed_tokens": self.tokens,
        }


def _figures(score: CueScore | None) -> Record | None:
    names = ("name", "fired", "errors", "coverage", "precision")
    return {name: getattr(score, name) for name in names} if score else None


class _Outcome(NamedTuple):
    """What one side decides for the tokens of its study."""

    evaluation: Evaluation
    rows: Ints  # of the corpus
    # These are words, since the two sides number their classes differently.
    truth: NDArray[np.object_]
    predicted: NDArray[np.object_]


def measure_effect(old: RuleSet, new: RuleSet, corpus: Corpus, run: Run) -> Effect:
    """Untuned sides are tuned in the same folds, and judged on the tokens that each fold held out."""
    require_classification(old)
    require_classification(new)
    tunes_old, tunes_new = _needs_tuning(old, new), _needs_tuning(new, old)
    old_sample = draw_sample(old, corpus, run, tuning=tunes_old)
    new_sample = draw_sample(new, corpus, run, tuning=tunes_new)
    phones, groups = _common_groups([old_sample, new_sample], corpus)

    def outcome(rules: RuleSet, sample: Sample, is_tuned_here: bool) -> _Outcome:
        own = phones.searchsorted(sample.values.tokens.rows)
        folds = Groups(groups.by, groups.codes[own], groups.fold[own])
        evaluation, predicted = _held_out(rules, sample, folds, run) if is_tuned_here else _as_written(rules, sample)
        truth = np.array(sample.target.take(sample.rows).tolist(), object)
        return _Outcome(evaluation, sample.values.tokens.rows[sample.rows], truth, np.array(predicted.tolist(), object))

    was, now = outcome(old, old_sample, tunes_old), outcome(new, new_sample, tunes_new)
    shared, in_old, in_new = np.intersect1d(was.rows, now.rows, assume_unique=True, return_indices=True)
    alike = was.truth[in_old] == now.truth[in_new]
    shared, in_old, in_new = shared[alike], in_old[alike], in_new[alike]
    old_standing = verdict_as_written(old, old_sample).standing
    new_standing = verdict_as_written(new, new_sample).standing
    trained = _sides(old_standing.has_training_tokens, new_standing.has_training_tokens)
    effect = Effect(
        old=was.evaluation,
        new=now.evaluation,
        cues=_paired_scores(pair_cues(old.cues, new.cues), was.evaluation, now.evaluation),
        shared=len(shared),
        tuned=_sides(tunes_old, tunes_new),
        folds=groups.label if tunes_old or tunes_new else None,
        trained=trained,
        is_training_sure=bool({old_standing, new_standing} & {Standing.TRAINING, Standing.PARTLY_TRAINING}),
        refined=tuple(side for side in trained if {"old": old, "new": new}[side].provenance.was_refined),
        same_speakers=_sides(old_standing is Standing.KNOWN_SPEAKERS, new_standing is Standing.KNOWN_SPEAKERS),
        steered=_sides(tunes_old and bool(old.steering), tunes_new and bool(new.steering)),
    )
    if not effect.shared:
        return effect
    truth, before, after = now.truth[in_new], was.predicted[in_old], now.predicted[in_new]
    test = None
    if not effect.trained:
        units, by = _units_of_test(corpus, shared, groups.codes[phones.searchsorted(shared)], groups.by)
        test = paired_test(before == truth, after == truth, units, by, in_folds=bool(effect.tuned))
    differs = before != after
    classes = {"class": truth[differs].tolist(), "old": before[differs].tolist(), "new": after[differs].tolist()}
    accuracy = float(np.mean(before == truth)), float(np.mean(after == truth))
    return replace(effect, accuracy=accuracy, test=test, tokens=_records(corpus, shared[differs], classes))


def _paired_scores(
    pairs: Sequence[Pair], old: Evaluation, new: Evaluation
) -> tuple[tuple[CueScore | None, CueScore | None], ...]:
    olds, news = ({score.name: score for score in side.scores.cues} for side in (old, new))
    scores = ((olds.get(a.name) if a else None, news.get(b.name) if b else None) for a, b in pairs)
    return tuple(pair for pair in scores if any(pair))


def _units_of_test(corpus: Corpus, rows: Ints, groups: Ints, by: str) -> tuple[Ints, str]:
    """The independent unit that each row is in, and what such units are: speakers, or else the folds' `groups`.

    Even two speakers, too few to make folds of, are the units, since their tokens are not independent.
    """
    speakers = corpus.speaker.take(rows)
    if len(speakers.counts()) > 1 and speakers.known.mean() > 0.5:
        return speakers.codes, corpus.who
    return groups, by


def _sides(of_old: bool, of_new: bool) -> tuple[str, ...]:
    """The names of the sides of which something holds."""
    return tuple(side for side, holds in (("old", of_old), ("new", of_new)) if holds)


def _needs_tuning(rules: RuleSet, other: RuleSet) -> bool:
    if not is_tuned(rules):
        return True
    # A vote without sets can be applied as it is. Against untuned cues, it gets its weights fitted as they do.
    is_bare_vote = not rules.trees and not rules.provenance.record
    return is_bare_vote and not is_tuned(other)


def _common_groups(samples: Sequence[Sample], corpus: Corpus) -> tuple[Ints, Groups]:
    """The corpus's rows that either study names, and one division of them into folds."""
    phones = np.union1d(*(sample.values.tokens.rows for sample in samples))
    counting = np.union1d(*(sample.values.tokens.rows[sample.rows] for sample in samples))
    values = Values(Tokens(corpus, phones, {}, Run()))
    return phones, find_groups(replace(samples[0], values=values, rows=phones.searchsorted(counting)))


def _as_written(rules: RuleSet, sample: Sample) -> tuple[Evaluation, Words]:
    decisions = decide(rules, sample.values, sample.rows)
    return Evaluation(**assess(rules, sample, decisions, {})), decisions.predicted


def _held_out(rules: RuleSet, sample: Sample, folds: Groups, run: Run) -> tuple[Evaluation, Words]:
    study = ClassifyStudy(rules, sample.values.tokens.corpus, Options(run=run), sample)
    if len(np.unique(folds.fold[sample.rows])) < 2:
        raise CorpusError(
            f"{rules.name}: all its tokens are of one {folds.by}, so none can be set aside for testing; "
            "give a larger corpus"
        )
    study.groups = folds
    model, held_out = cross_validate(study)
    classes = study.tuner.classes
    predicted = held_out.joined(lambda tested: tested[1].predicted.recoded(classes))
    return study.conclude(model, held_out), Words(predicted, classes)


def _records(corpus: Corpus, rows: Ints, classes: dict[str, list[Any]]) -> tuple[Record, ...]:
    columns: dict[str, Sequence[Any]] = {}
    for name, column in identity(corpus, rows).items() if len(rows) else ():
        if name in _IDENTIFYING_COLUMNS and isinstance(column, Numbers):
            columns[f"{name}_{column.unit}".strip("_")] = [None if np.isnan(v) else v for v in column.values.tolist()]
        elif name in _IDENTIFYING_COLUMNS and isinstance(column, Words):
            columns[name] = column.tolist()
    columns |= classes
    return tuple(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
