"""Ranking cues, by what tuned rules would decide without each and the accuracy that is then lost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cuelang.arrays import Floats, Ints, Mask, parted
from cuelang.compiler.rules import Fork, Method, Question, Weighting, forks
from cuelang.compiler.terms import Term
from cuelang.language.syntax import Strength
from cuelang.learn.grid import gains
from cuelang.learn.grow import Grower, Node
from cuelang.learn.intervals import FEWEST_GROUPS, Interval, ShareIntervals, central
from cuelang.learn.menus import Offer
from cuelang.learn.statistics import Statistic
from cuelang.learn.tree import growth
from cuelang.learn.tuning import Tuning
from cuelang.learn.vote.logistic import FINAL_RIDGE, Weights
from cuelang.learn.vote.tuning import VoteFit
from cuelang.runtime.decide import descend, open_classes

# What tuned rules would decide without each of their cues, once the others have had the chance to make up for it.

# These are round numbers that bound the time. A light cue's loss is hardly changed by a whole fit.
_ONE_STEP = 0.5  # the weight per standard deviation up to which one Newton step finds the others' new weights
# A whole fit costs the square of the number of cues, so past 48 only the heaviest get one.
_FITTING, _LEAST_FITS = 48**3, 4
_REGROWN_ON = 50_000  # tokens at most; with the thresholds fixed, more would hardly change a tree


@dataclass(frozen=True, eq=False)
class Ablation:
    """Classes, as positions in the tuning's, for each token that was asked about."""

    whole: Ints
    without: Mapping[str, Ints]  # by cue; one that is not here changes nothing

    def lacking(self, cue: str) -> Ints:
        return self.without.get(cue, self.whole)


def ablate(tuning: Tuning, rows: Ints) -> Ablation:
    """The classes of `rows` are not read."""
    return _WAYS[tuning.rules.method](tuning, rows)


def _of_vote(tuning: Tuning, rows: Ints) -> Ablation:
    """The other weights are fitted again. Without a strong cue, they stay."""
    vote = VoteFit(tuning, FINAL_RIDGE)
    fitted = vote.data.fit(vote.votes, vote.targets, vote.written_weights())
    votes = np.array([vote.vote(cue, rows) for cue in vote.cues]).reshape(-1, len(rows))
    strong = [cue for cue in tuning.rules.cues if cue.strength == Strength.STRONG]
    fired = np.array([tuning.fires(cue)[rows] for cue in strong], bool).reshape(-1, len(rows))
    allowed = open_classes(strong, fired, tuning.classes)[0]

    def decided(weights: Floats, allowed: Mask = allowed) -> Ints:
        return np.asarray(replace(vote.data, allowed=allowed).scores(votes, vote.targets, weights).argmax(axis=0))

    without = {vote.cues[i].name: decided(weights) for i, weights in _without_each(vote, fitted)}
    for i, cue in enumerate(strong):
        others = fired.copy()
        others[i] = False
        without[cue.name] = decided(fitted.values, open_classes(strong, others, tuning.classes)[0])
    return Ablation(decided(fitted.values), without)


def _without_each(vote: VoteFit, fitted: Weights) -> Iterator[tuple[int, Floats]]:
    """The position of each cue that has a weight, and all the weights once that cue's is zero."""
    weights, cues = fitted.values, len(vote.cues)
    is_prior = np.arange(len(weights)) >= cues
    free = np.flatnonzero((weights > 0) | is_prior)
    covariance = np.linalg.inv(fitted.curvature[np.ix_(free, free)])
    per_sd = weights[:cues] * vote.votes.std(axis=1)
    heaviest = np.argsort(-per_sd, kind="stable")[: max(_LEAST_FITS, _FITTING // max(cues, 1) ** 2)]
    for at, i in enumerate(free[free < cues].tolist()):
        # Each other weight follows as far as it covaries with this one.
        moved = weights.copy()
        moved[free] -= covariance[at] * weights[i] / covariance[at, at]
        if per_sd[i] >= _ONE_STEP and i in heaviest:
            start = np.delete(np.where(is_prior, moved, np.maximum(moved, 0)), i)
            refitted = vote.data.fit(np.delete(vote.votes, i, axis=0), np.delete(vote.targets, i), start)
            moved = np.insert(refitted.values, i, 0)
        yield i, moved


@dataclass(frozen=True, eq=False)
class _Answers:
    """A menu of questions whose thresholds are fixed, all scored at once."""

    questions: list[Question]
    conditions: list[Term]
    answers: Mask  # (tokens, questions)
    labels: Ints
    barred: int  # the question that must not be asked

    def offer(self, statistic: Statistic, rows: Ints, least: tuple[float, float]) -> Offer | None:
        members = self.labels[rows] == np.arange(len(statistic.total))[:, None]
        # A product of floats is the quickest way to count each class's answers.
        counts = members.astype(np.float32) @ self.answers.take(rows, 0).astype(np.float32)
        gain = gains(statistic, counts.astype(int), least)
        gain[self.barred] = -np.inf
        best = int(gain.argmax())
        condition = self.conditions[best]
        return Offer(Question(self.questions[best].text, condition), condition, {}, float(gain[best]))


def _of_tree(tuning: Tuning, rows: Ints) -> Ablation:
    """Wherever the tree asks the cue, it is grown again from the other cues and from its own other questions."""
    model, values = tuning.model(), tuning.values
    tree, counts = model.trees[None], tuning.counts(tuning.labels)
    asked = {path: fork.question for path, fork in forks(tree).items()}
    questions = list(dict.fromkeys([*(Question(cue.name) for cue in model.cues), *asked.values()]))
    conditions = [model.condition(question) for question in questions]
    answers = np.array([tuning.menus.fires(condition) for condition in conditions]).T.copy()
    training, testing = np.zeros((2, len(values)), bool)
    # At random, since a table's rows may run through the classes in turn.
    training[np.random.default_rng(0).permutation(tuning.rows)[:_REGROWN_ON]] = True
    testing[rows] = True
    whole, reached = np.zeros(len(values), np.int16), {}
    for path, node, here in descend(model, tree, values, np.flatnonzero(training | testing)):
        reached[path] = here
        if not isinstance(node, Fork):
            whole[here] = tuning.classes.index(node)
    without, class_weights = {}, tuning.class_weights
    for i, cue in enumerate(model.cues):
        paths = [path for path, question in asked.items() if question == questions[i]]
        # The tokens at each node that asks the cue, unless a node above it does too.
        tops = [reached[path] for path in paths if not any(path[:n] in paths for n in range(len(path)))]
        tops = [top for top in tops if training[top].any()]
        if tops:
            grower = _grower(tuning, _Answers(questions, conditions, answers, tuning.labels, barred=i))
            roots = grower.grow([(counts, top[training[top]]) for top in tops])
            decided = whole.copy()
            for root, top in zip(roots, tops, strict=True):
                _decide(tuning, root, top, class_weights, decided)
            without[cue.name] = decided[rows]
    return Ablation(whole[rows], without)


def _grower(tuning: Tuning, menu: _Answers) -> Grower:
    return Grower(tuning.menus.fires, lambda _: [menu], growth(tuning))


def _decide(tuning: Tuning, node: Node, rows: Ints, class_weights: Floats, decided: Ints) -> None:
    """Send the rows down from the node, and write the class of each one's leaf into `decided`."""
    if node.taken is None:
        decided[rows] = (node.statistic.total[:, 0] * class_weights).argmax()
        return
    sides = parted(rows, tuning.menus.fires(node.taken.condition).take(rows))
    for branch, side in zip(node.branches, sides, strict=True):
        _decide(tuning, branch, side, class_weights, decided)


_WAYS = {Method.TREE: _of_tree, Method.VOTE: _of_vote}


# What held-out accuracy loses without each cue, which is how cues are ranked.


@dataclass(frozen=True)
class Loss:
    """How far the accuracy that the rules are tuned for falls without a cue. Below 0, the cue does harm."""

    lost: float
    interval: Interval | None  # 95%, from resampling the speakers


def losses(whole: Ints, without: Mapping[str, Ints], true: Ints, groups: Ints, weighting: Weighting) -> dict[str, Loss]:
    """Each cue's loss, the largest first. `whole` and `without` are the classes decided with and without it."""
    resampling, weights = ShareIntervals(groups), weighting.of_tokens(true)
    sizes = np.bincount(resampling.groups, weights)
    resampled_sizes = resampling.drawn @ sizes
    has_tokens = resampled_sizes > 0
    found = {}
    for name, decided in without.items():
        lost_by_token = (whole == true).astype(int) - (decided == true)
        lost = np.bincount(resampling.groups, lost_by_token * weights)
        resampled_shares = (resampling.drawn @ lost)[has_tokens] / resampled_sizes[has_tokens]
        interval = central(resampled_shares) if np.count_nonzero(sizes) >= FEWEST_GROUPS else None
        # Rounding, and adding zero to turn -0 into 0, leave a cue that changes nothing at exactly 0.
        found[name] = Loss(round(float(lost.sum() / sizes.sum()), 9) + 0.0, interval)
    return dict(sorted(found.items(), key=lambda entry: -entry[1].lost))
