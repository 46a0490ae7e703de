"""How far each tuned number would move with other speakers: a standard error, which `diff` reads from the record.

No one method sees all that can move a number, so the error is the larger of two:

- The choice is made again on resampled speakers, with the rest of the rules held as they are. That is precise, but
  blind to a tree that would take another shape, or to cues that would trade places in a vote.
- The five folds of the held-out test each tuned everything again, without a fifth of the speakers. Their jackknife
  sees all that, but is rough, and is often zero by luck.

The rounding of the number to its set's steps is added. Tokens are summed once for each speaker, so that a resample
costs a product of small matrices and no pass over the tokens.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from cuelang.arrays import Floats, Ints, rows_by_code
from cuelang.compiler.lowering import lower
from cuelang.compiler.rules import Cue, Fork, Path, Tree, forks
from cuelang.compiler.terms import Apply, Constant, Graded, Parameter, Term, choose
from cuelang.language.syntax import GradedBody, Strength
from cuelang.learn.folds import FOLDS
from cuelang.learn.grid import TIE, Grid
from cuelang.learn.intervals import draws
from cuelang.learn.menus import NumberMenu, TopicMenu
from cuelang.learn.statistics import BalancedCounts, ClassCounts, Statistic, WeightedCounts
from cuelang.learn.tuning import Basis, Tuning, chosen_term
from cuelang.learn.vary import FEWEST
from cuelang.learn.vote.ramps import LEEWAY, RampObjective, round_ends
from cuelang.learn.vote.tuning import NEW_ENDS, VoteFit, ramp_objective
from cuelang.learn.vote.uncertainty import PlainFit
from cuelang.output.record import NumberEstimate, NumberKind
from cuelang.runtime.decide import descend

_RESAMPLES = 100  # These find a standard error to within 7%, which is less than the folds can.
# More speakers are pooled into this many groups. That leaves the error as it is, and bounds the time.
MOST_GROUPS = 30
# Up to this many versions, a cue's sets are chosen again together. Past it, each is with the others held as tuned.
# A round number that bounds the time; a graded cue's versions are each worked out on all tokens, so it has fewer.
_TOGETHER, _GRADED_TOGETHER = 500, 50
# The jackknife takes a number to settle as the square root of the tokens, as a mean does. The best of a set's values
# settles as the cube root, so a fold moves it further for the same error, and this factor takes that back.
_CUBE_ROOT = math.pow(FOLDS - 1, 1 / 3 - 1 / 2)
_WEIGHT_STEP = 0.01  # to which a weight is written
# The strength of an unknown value is written to tenths, which is far coarser than its error. So rounding alone often
# moves it by a tenth, and the least error is taken to be all that rounding can do.
_UNKNOWN_ROUNDING = 0.05


class Branch(NamedTuple):
    """One number of a choice such as `vary by` writes, with the answers that lead to it."""

    answers: tuple[tuple[Term, bool], ...]  # each with its question
    number: Term


def branches(term: Term) -> Iterator[Branch]:
    """A plain number is one branch, to which no answer leads."""
    term = lower(term)
    if not (isinstance(term, Apply) and term.operator == "if"):
        yield Branch((), term)
        return
    then, question, otherwise = term.args
    for answer, side in ((True, then), (False, otherwise)):
        yield from (Branch(((question, answer), *below.answers), below.number) for below in branches(side))


class _Resamples:
    """Bootstrap samples of the speakers of some tokens."""

    def __init__(self, groups: Ints) -> None:
        ranks = np.cumsum(np.bincount(groups) > 0) - 1
        pooled = (ranks % MOST_GROUPS)[groups]
        self.members = rows_by_code(pooled) if len(groups) else []

    def of(self, by_group: Sequence[Floats]) -> Floats:
        """Each group's sums, added up for each resample, which is the first axis. Row 0 has the tokens as they are."""
        return np.tensordot(_times_drawn(len(self.members)), np.array(by_group, float), axes=1)

    def spread(self, numbers: Floats, tuned: float) -> float:
        """How far the resamples' numbers lie from the tuned one. Those that found none have NaN."""
        found, groups = numbers[1:][~np.isnan(numbers[1:])], len(self.members)
        if groups < 2 or not len(found):
            return 0.0
        # The bootstrap's variance is too small by the same factor as that of a sample.
        return math.sqrt(float(((found - tuned) ** 2).mean()) * groups / (groups - 1))


@lru_cache(MOST_GROUPS)
def _times_drawn(groups: int) -> Floats:
    return np.array([np.ones(groups), *draws(groups, _RESAMPLES)], float)


class _Chosen(NamedTuple):
    """One set's value in each resample."""

    resamples: _Resamples
    numbers: Floats
    leeway: float  # how wide the range of its equally good values is, on the tokens as they are

    @classmethod
    def of(cls, resamples: _Resamples, gains: Floats, values: Floats) -> "_Chosen":
        """`gains` is (resamples, versions), and `values` has the set's value in each version."""
        best = gains.max(axis=1, keepdims=True)
        tied = gains >= best - TIE
        middle = np.where(np.isfinite(best[:, 0]), tied @ values / tied.sum(axis=1), np.nan)
        return cls(resamples, middle, float(np.ptp(values[tied[0]])))

    def error(self, parameter: Parameter, tuned: float, in_folds: float = 0) -> float:
        return _error(self.resamples.spread(self.numbers, tuned), in_folds, self.leeway + _step(parameter, tuned))


def _error(resampled: float, in_folds: float, step: float) -> float:
    """A number that is rounded to a step is off by anything up to half of it, which has a variance of step² / 12."""
    return float(f"{math.sqrt(max(resampled, in_folds) ** 2 + step**2 / 12):.3g}")


def _step(parameter: Parameter, value: float) -> float:
    """The set's step near this value."""
    values = np.array(parameter.values)
    return float(abs(np.gradient(values)[np.abs(values - value).argmin()]))


def _jackknife(in_folds: Sequence[float], tuned: float) -> float:
    if len(in_folds) < 2:
        return 0.0
    return math.sqrt(sum((number - tuned) ** 2 for number in in_folds) * (len(in_folds) - 1) / len(in_folds))


def _grid_choices(grid: Grid, statistic: Statistic, rows: Ints, groups: Ints) -> dict[Parameter, _Chosen]:
    """The grid's best version in each resample. `statistic` is that of `rows`, and `groups` is of all tokens."""
    resamples = _Resamples(groups[rows])
    own = [statistic.take(members) for members in resamples.members]
    parts = resamples.of([grid.sums(each, rows[members]) for each, members in zip(own, resamples.members, strict=True)])
    totals = np.broadcast_to(resamples.of([each.total for each in own]), parts.shape)
    # All resamples are scored at once, as if their versions were those of one long grid.
    gains = statistic.gain_among(np.hstack(list(parts)), np.hstack(list(totals))).reshape(len(parts), -1)
    gains, indexes = grid.rule_out_empty_ranges(gains), grid.indexes(np.arange(grid.versions))
    return {
        parameter: _Chosen.of(resamples, gains, np.array(parameter.values)[index])
        for parameter, index in zip(grid.condition.parameters, indexes, strict=True)
    }


def _ramp_gains(objective: RampObjective, strengths: Floats, resamples: _Resamples) -> Floats:
    """(resamples, versions), from the strengths of a graded cue's versions as (versions, tokens)."""
    by_group = []
    for members in resamples.members:
        own, curvature, gradient = strengths[:, members], objective.curvature[members], objective.gradient[members]
        by_group.append(np.array([own @ gradient, own @ curvature, own**2 @ curvature]))
    totals = resamples.of([objective.quantities[:, members].sum(axis=1) for members in resamples.members])
    # A gain depends on the tokens only through their sums, so one token that holds them stands for a resample.
    pairs = zip(resamples.of(by_group), totals, strict=True)
    return np.array([RampObjective(total[:, None]).gain(part) for part, total in pairs])


class Estimator:
    """`folds` are the same rules, each tuned without one fold. `over` is what the tuning's groups are."""

    def __init__(self, tuning: Tuning, folds: Sequence[Tuning], over: str) -> None:
        self.tuning, self.folds, self.over = tuning, folds, over
        self.model = tuning.model()
        self.vote = VoteFit(tuning) if tuning.rule.weighs_cues else None

    def estimates(self, asked: Sequence[TopicMenu]) -> Iterator[NumberEstimate]:
        """One for each number that tuning chose. `asked` has the questions of `ask`."""
        # Where the tokens say nothing of a number, as when a cue's value is always unknown, it has no error.
        return (each for each in self._all(asked) if math.isfinite(each.value) and 0 < each.error < math.inf)

    def _all(self, asked: Sequence[TopicMenu]) -> Iterator[NumberEstimate]:
        tuning = self.tuning
        for basis in dict.fromkeys(tuning.bases.values()):
            yield from self._of_sets(basis)
        for parameter in tuning.varied:
            yield from self._of_varied_set(parameter)
        if tree := tuning.rule.tree:
            yield from self._of_cuts(tree, [menu for menu in asked if isinstance(menu, NumberMenu)])
        if self.vote and len(self.vote.rows):
            yield from self._of_ramps(self.vote)
            yield from self._of_weights(self.vote)

    def _estimate(self, owner: str, kind: NumberKind, value: float, error: float, rows: Ints) -> NumberEstimate:
        groups = int(np.count_nonzero(np.bincount(self.tuning.groups[rows])))
        return NumberEstimate(owner, kind, value, error, self.over, groups)

    def _counts(self, rows: Ints) -> Statistic:
        return WeightedCounts(self.tuning.labels[rows], self.tuning.class_weights)

    def _mean(self, number: Term, rows: Ints) -> float:
        """A fold's number for these tokens. That is a mean, if the fold lets it vary among them."""
        return float(number.value if isinstance(number, Constant) else self.tuning.values.of(number)[rows].mean())

    def _rows_of(self, branch: Branch, rows: Ints) -> Ints:
        for question, answer in branch.answers:
            rows = rows[self.tuning.menus.fires(question)[rows] == answer]
        return rows

    # Thresholds from sets.

    def _of_sets(self, basis: Basis) -> Iterator[NumberEstimate]:
        tuning, cue = self.tuning, self.tuning.rules.cue(basis.cue.name)
        own = [p for p, each in tuning.bases.items() if each is basis and len(p) > 1 and p not in tuning.varied]
        if not own or not len(basis.rows):
            return
        are_few = math.prod(map(len, own)) <= (_GRADED_TOGETHER if cue.graded else _TOGETHER)
        for free in [own] if are_few else [[parameter] for parameter in own]:
            term = tuning.bound(cue, free)
            overall = self._choices(cue, term, self._counts(tuning.rows), tuning.rows) if basis.path else {}
            is_plain = type(basis.statistic) is ClassCounts  # whose quick way takes only one total
            statistic = self._counts(basis.rows) if is_plain else basis.statistic
            for parameter, chosen in self._choices(cue, term, statistic, basis.rows).items():
                value = parameter.values[tuning.choices[parameter]]
                error = chosen.error(parameter, value, self._set_in_folds(parameter, value, basis.rows))
                for owner in self._users(parameter):
                    estimate = self._estimate(owner, NumberKind.THRESHOLD, value, error, basis.rows)
                    yield self._at_node(estimate, basis.path, parameter, overall.get(parameter))

    def _users(self, parameter: Parameter) -> list[str]:
        """The names of the cues that have this set. Through a `let`, they may be several."""
        return [cue.name for cue in self.tuning.rules.cues if parameter in cue.condition.parameters]

    def _choices(self, cue: Cue, term: Term, statistic: Statistic, rows: Ints) -> dict[Parameter, _Chosen]:
        if self.vote and isinstance(term, Graded):
            return self._ramp_choices(self.vote, cue, term)
        return _grid_choices(self.tuning.menus.grid(term), statistic, rows, self.tuning.groups)

    def _set_in_folds(self, parameter: Parameter, value: float, rows: Ints) -> float:
        folds = (fold for fold in self.folds if parameter in fold.choices)
        numbers = (chosen_term(parameter, fold.varied.get(parameter, fold.choices[parameter])) for fold in folds)
        return _CUBE_ROOT * _jackknife([self._mean(number, rows) for number in numbers], value)

    def _at_node(
        self, estimate: NumberEstimate, path: Path, parameter: Parameter, overall: _Chosen | None
    ) -> NumberEstimate:
        """The estimate with its place in the tree, unless that is the top."""
        tree = self.tuning.rule.tree
        if not (tree and overall):
            return estimate
        questions = (forks(tree)[path[:depth]].question for depth in range(len(path)))
        under = tuple(zip((question.text for question in questions), path, strict=True))
        best = min(parameter.values, key=lambda value: abs(value - overall.numbers[0]))
        return replace(estimate, under=under, overall=(best, overall.error(parameter, best)))

    def _of_varied_set(self, parameter: Parameter) -> Iterator[NumberEstimate]:
        """Each group's threshold was chosen on all that group's tokens, with the classes weighing alike."""
        tuning = self.tuning
        cue = tuning.rules.cue(tuning.bases[parameter].cue.name)
        grid, fires = tuning.menus.grid(tuning.bound(cue, parameter)), tuning.fires(cue)
        for branch in branches(chosen_term(parameter, tuning.varied[parameter])):
            rows = self._rows_of(branch, tuning.rows)
            labels, value = tuning.labels[rows], self._mean(branch.number, rows)
            classes = np.flatnonzero(np.bincount(labels) >= FEWEST)
            rates = np.array([fires[rows[labels == each]].mean() for each in classes])
            # The boundary parts the classes that the cue fires on most from the others.
            above = rates > (rates.min() + rates.max()) / 2 if np.ptp(rates) else classes == classes[0]
            chosen = _grid_choices(grid, BalancedCounts(labels, classes, above), rows, tuning.groups)[parameter]
            error = chosen.error(parameter, value, self._set_in_folds(parameter, value, rows))
            for owner in self._users(parameter):
                yield self._estimate(owner, NumberKind.THRESHOLD, value, error, rows)

    def _of_cuts(self, tree: Tree, menus: Sequence[NumberMenu]) -> Iterator[NumberEstimate]:
        """Of the questions such as `snr < 18 dB`. Each belongs to one node, which a fold's tree need not have."""
        tuning = self.tuning
        for path, node, rows in descend(self.model, tree, tuning.values, tuning.rows):
            for menu in menus:
                if isinstance(node, Fork) and node.question in menu.questions and len(menu.cuts) > 1 and len(rows):
                    choices = partial(_grid_choices, menu.grid, groups=tuning.groups)
                    value = menu.cuts.values[menu.questions.index(node.question)]
                    error = choices(self._counts(rows), rows)[menu.cuts].error(menu.cuts, value)
                    overall = choices(self._counts(tuning.rows), tuning.rows)[menu.cuts] if path else None
                    estimate = self._estimate(node.question.text, NumberKind.THRESHOLD, value, error, rows)
                    yield self._at_node(estimate, path, menu.cuts, overall)

    # Graded cues.

    def _objective(self, vote: VoteFit, cue: Cue) -> RampObjective:
        return ramp_objective(vote, [each.name for each in vote.cues].index(cue.name), vote.written_weights())

    def _ramp_choices(self, vote: VoteFit, cue: Cue, term: Graded) -> dict[Parameter, _Chosen]:
        values, free = self.tuning.values, term.parameters
        indexes = list(itertools.product(*(range(len(parameter)) for parameter in free)))
        strengths, has_width = [], []
        for index in indexes:
            version = choose(term, dict(zip(free, index, strict=True)))
            assert isinstance(version, Graded)
            low, high = (self._mean(end, vote.rows) for end in version.ends)
            strengths.append(values.strength(version)[vote.rows])
            has_width.append(not low >= high)
        resamples = _Resamples(self.tuning.groups[vote.rows])
        gains = np.where(has_width, _ramp_gains(self._objective(vote, cue), np.array(strengths), resamples), -np.inf)
        return {
            parameter: _Chosen.of(resamples, gains, np.array(parameter.values)[list(index)])
            for parameter, index in zip(free, zip(*indexes, strict=True), strict=True)
        }

    def _of_ramps(self, vote: VoteFit) -> Iterator[NumberEstimate]:
        """The ends and the strength of an unknown value, where the source left them to tuning."""
        for cue in vote.cues:
            term = self.model.cue(cue.name).graded
            if not term:
                continue
            in_folds = [each.graded for each in self._cue_in_folds(cue.name) if each.graded]
            body = cue.node.condition if cue.node else None
            if not (isinstance(body, GradedBody) and body.low):
                for at, (resampled, step) in enumerate(self._free_ends(vote, cue, term)):
                    value = self._mean(term.ends[at], vote.rows)
                    jackknife = _jackknife([self._mean(each.ends[at], vote.rows) for each in in_folds], value)
                    error = _error(resampled, jackknife, step)
                    yield self._estimate(cue.name, NumberKind.THRESHOLD, value, error, vote.rows)
            if not term.keeps_unknown:
                resampled = math.hypot(self._mean_strength(term), _UNKNOWN_ROUNDING)
                error = _error(resampled, _jackknife([each.unknown for each in in_folds], term.unknown), step=0)
                yield self._estimate(cue.name, NumberKind.UNKNOWN, term.unknown, error, self.tuning.rows)

    def _cue_in_folds(self, name: str) -> list[Cue]:
        return [cue for fold in self.folds for cue in fold.rules.cues if cue.name == name]

    def _known(self, term: Graded, rows: Ints) -> Ints:
        """The rows that the cue applies to, and whose value is known."""
        return rows[self.tuning.menus.fires(term.where)[rows] & ~np.isnan(self.tuning.values.of(term.value)[rows])]

    def _mean_strength(self, term: Graded) -> float:
        """The standard error of a cue's mean strength, from how far each speaker's tokens lie off it."""
        rows = self._known(term, self.tuning.rows)
        if not len(rows):
            return 0.0
        strengths = self.tuning.values.strength(term)[rows]
        return float(np.linalg.norm(np.bincount(self.tuning.groups[rows], strengths - strengths.mean())) / len(rows))

    def _free_ends(self, vote: VoteFit, cue: Cue, term: Graded) -> Iterator[tuple[float, float]]:
        """For each end, its spread in the resamples and the step that it is rounded to.

        An end is a percentile. Other speakers may choose another percentile, and they move each percentile too.
        """
        x, rows = self.tuning.values.of(term.value), self._known(term, vote.rows)
        if not len(rows) or not np.ptp(x[rows]):
            return
        ends, allowed = round_ends(x[rows])
        tuned = [self._mean(end, rows) for end in term.ends]
        pairs = np.vstack([tuned, ends[np.argwhere(allowed)]])  # (versions, 2), and the tuned version first
        risen = np.clip((x[vote.rows] - pairs[:, :1]) / (pairs[:, 1:] - pairs[:, :1]), 0, 1)
        strengths = np.nan_to_num(risen if term.rising else 1 - risen, nan=term.unknown)
        strengths *= self.tuning.menus.fires(term.where)[vote.rows]
        resamples = _Resamples(self.tuning.groups[vote.rows])
        gains = _ramp_gains(self._objective(vote, cue), strengths, resamples)
        gains[:, 0] += NEW_ENDS  # As in tuning, other ends must win by this much.
        chosen, known = pairs[gains.argmax(axis=1)], np.sort(x[rows])
        of_known = _Resamples(self.tuning.groups[rows])
        counts = of_known.of([np.r_[(x[rows[each], None] < tuned).sum(axis=0), len(each)] for each in of_known.members])
        shifted = np.quantile(known, counts[:, :2] / counts[:, 2:])
        step = 2 * LEEWAY * float(np.ptp(np.quantile(known, [0.05, 0.95])) or np.ptp(known))
        for at, value in enumerate(tuned):
            of_percentile = of_known.spread(shifted[:, at], float(shifted[0, at]))
            yield math.hypot(resamples.spread(chosen[:, at], value), of_percentile), step

    # Weights.

    def _of_weights(self, vote: VoteFit) -> Iterator[NumberEstimate]:
        """With `vary by`, each group has a fit of its own. A prior that is not written has the weight 0."""
        tuning, groups = self.tuning, self.tuning.groups[vote.rows]
        whole = PlainFit.of(vote.data, vote.votes, vote.targets, groups, vote.written_weights())
        varied = next((cue.varied.term for cue in tuning.rules.cues if cue.varied), Constant(0))
        cells = [self._rows_of(branch, vote.rows) for branch in branches(varied)]
        of_all = _weight_errors(whole)
        of_cells = [_weight_errors(whole.within(np.isin(vote.rows, rows))) for rows in cells if len(cells) > 1]
        names = [cue.name for cue in vote.cues]
        priors = {cue.target: cue.name for cue in reversed(tuning.rules.cues) if cue.is_prior}
        names += [priors.get(target, f"{target} prior") for target in tuning.classes]
        for at, name in enumerate(names):
            is_varied = any(cue.varied for cue in tuning.rules.cues if cue.name == name)
            for rows, errors in zip(cells, of_cells, strict=True) if is_varied else [(vote.rows, of_all)]:
                value = self._weight(tuning, name, rows)
                folds = [fold for fold in self.folds if at >= len(vote.cues) or _has_weak_cue(fold, name)]
                jackknife = _jackknife([self._weight(fold, name, rows) for fold in folds], value)
                yield self._estimate(name, NumberKind.WEIGHT, value, _error(errors[at], jackknife, _WEIGHT_STEP), rows)

    def _weight(self, tuning: Tuning, name: str, rows: Ints) -> float:
        cue = next((cue for cue in tuning.rules.cues if cue.name == name), None)
        if cue is None:
            return 0.0
        return round(self._mean(cue.varied.term, rows), 2) if cue.varied else cue.weight or 0.0


def _weight_errors(fit: PlainFit) -> list[float]:
    """Of each cue's weight, and then of each class's prior, which is counted from the lowest."""
    cues, contrasts = len(fit.targets), np.eye(len(fit.values))
    present = cues + np.unique(fit.data.labels)
    lowest, second = present[np.argsort(fit.values[present])[[0, min(1, len(present) - 1)]]]
    contrasts[cues:, lowest] -= 1
    contrasts[lowest] = contrasts[second]  # The lowest leaves zero when another takes its place.
    jackknife = ((fit.shifts @ contrasts.T) ** 2).sum(axis=0) * (fit.size - 1) / fit.size
    independent = ((contrasts @ fit.covariance) * contrasts).sum(axis=1)
    errors: list[float] = np.sqrt(np.maximum(jackknife, independent)).tolist()
    return errors


def _has_weak_cue(tuning: Tuning, name: str) -> bool:
    return any(cue.name == name and cue.strength == Strength.WEAK for cue in tuning.rules.cues)
