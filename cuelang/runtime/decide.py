"""The kinds of decision rule, which apply tuned cues to tokens: down a tree, or by vote."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cuelang.arrays import Floats, Ints, Mask, parted
from cuelang.compiler.rules import Cue, Fork, Method, Path, Question, RuleSet, Tree, forks, nodes
from cuelang.compiler.terms import ColumnValue, Compare, Constant, Measured, Term
from cuelang.corpus.columns import Words, column_key
from cuelang.errors import CuelangError
from cuelang.language.syntax import Polarity, Strength
from cuelang.measures.vocabulary import vocabulary
from cuelang.runtime.values import Values


@dataclass(frozen=True, eq=False)
class Decisions:
    """One entry for each of the tokens that were asked about."""

    predicted: Words  # unknown where the rules have no tree yet
    fired: Mask  # (cues, tokens); a graded cue fires past half its strength
    probability: Floats | None = None  # of the predicted class, in a vote
    conflict: Mask | None = None  # where strong cues contradicted each other, in a vote
    leaf: Ints | None = None  # the position of the token's leaf in `nodes(tree)`

    @property
    def conflicted(self) -> Mask:
        return np.zeros(self.fired.shape[1], bool) if self.conflict is None else self.conflict


@dataclass(frozen=True)
class Tally:
    """One class in a vote."""

    name: str
    score: float
    open: bool  # whether the strong cues left it in the running
    votes: tuple[tuple[str, float], ...]  # of the weak cues that fired
    strong: tuple[tuple[str, Polarity], ...]  # the strong cues that fired, each with its polarity


class DecisionRule(ABC):
    """How a rule set's cues become a class. All that differs between the kinds is asked here."""

    grows_tree: ClassVar[bool] = False  # so that it can be steered
    weighs_cues: ClassVar[bool] = False  # so that weak cues get weights, and classes get priors
    why_unused: ClassVar[str]

    def __init__(self, rules: RuleSet) -> None:
        self.rules, self.tree = rules, rules.trees.get(None)

    @abstractmethod
    def decide(self, values: Values, rows: Ints, fired: Mask) -> Decisions: ...

    @abstractmethod
    def uses(self, cue: Cue) -> bool:
        """Whether the cue can change a decision."""

    def always_uses(self, cue: Cue) -> bool:
        """Whether the cue counts even if tuning finds no gain in it."""
        return False

    def reached(self, values: Values, rows: Ints) -> Iterable[tuple[Path, Tree, Ints]]:
        """Each node of its tree, if it has one, with the rows that reach it."""
        return descend(self.rules, self.tree, values, rows) if self.tree else ()

    def tally(self, values: Values, row: int) -> tuple[Tally, ...]:
        """How the classes scored for one token, the winner first."""
        return ()


class TreeRule(DecisionRule):
    grows_tree, why_unused = True, "the tree never asks about this cue"

    def decide(self, values: Values, rows: Ints, fired: Mask) -> Decisions:
        if self.tree is None:
            return Decisions(Words.unknown(len(rows)), fired)
        leaf = np.zeros(len(values), np.int32)
        for position, (_, node, reached) in enumerate(descend(self.rules, self.tree, values, rows)):
            if not isinstance(node, Fork):
                leaf[reached] = position
        labels = Words.of(None if isinstance(node, Fork) else node for _, node in nodes(self.tree))
        return Decisions(labels.take(leaf[rows]), fired, leaf=leaf[rows])

    def uses(self, cue: Cue) -> bool:
        return any(fork.question.text == cue.name for fork in forks(self.tree or "").values())


class VoteRule(DecisionRule):
    weighs_cues, why_unused = True, "it adds nothing to the vote"

    @property
    def classes(self) -> tuple[str, ...]:
        """In alphabetical order, so that a tie does not depend on the order of the cues."""
        return tuple(sorted({cue.target for cue in self.rules.cues}))

    def decide(self, values: Values, rows: Ints, fired: Mask) -> Decisions:
        cues, classes = self.rules.cues, self.classes
        if not classes:
            return Decisions(Words.unknown(len(rows)), fired)
        scores = np.zeros((len(classes), len(rows)))
        for cue, fires in zip(cues, fired, strict=True):
            if cue.strength == Strength.WEAK:
                added = added_by(cue, values)[rows] if cue.graded or cue.varied else cue.push * fires
                scores[classes.index(cue.target)] += added
        allowed, conflict = open_classes(cues, fired, classes)
        scores = np.where(allowed, scores.round(9), -np.inf)  # Rounded, a tie does not depend on the order of the sum.
        predicted = Words(scores.argmax(axis=0), classes)
        return Decisions(predicted, fired, softmax(scores).max(axis=0), conflict)

    def uses(self, cue: Cue) -> bool:
        return cue.strength == Strength.STRONG or bool(cue.push or cue.varied)

    def always_uses(self, cue: Cue) -> bool:
        return cue.strength == Strength.STRONG or cue.is_prior

    def tally(self, values: Values, row: int) -> tuple[Tally, ...]:
        cues = self.rules.cues
        added = np.array([added_by(cue, values)[row] for cue in cues]).round(9)
        allowed, _ = open_classes(cues, added[:, None] != 0, self.classes)
        fired_cues = [(cue, push) for cue, push in zip(cues, added.tolist(), strict=True) if push]
        tally = []
        for name, is_open in zip(self.classes, allowed[:, 0].tolist(), strict=True):
            own = [(cue, push) for cue, push in fired_cues if cue.target == name]
            votes = [(cue.name, push) for cue, push in own if cue.strength == Strength.WEAK]
            votes.sort(key=lambda vote: -abs(vote[1]))
            strong = tuple((cue.name, cue.polarity) for cue, _ in own if cue.strength == Strength.STRONG)
            total = round(sum(push for _, push in votes), 9)
            tally.append(Tally(name, total, is_open, tuple(votes), strong))
        return tuple(sorted(tally, key=lambda entry: (not entry.open, -entry.score)))


RULES: dict[Method, type[DecisionRule]] = {Method.TREE: TreeRule, Method.VOTE: VoteRule}


def rule_of(rules: RuleSet) -> DecisionRule:
    return RULES[rules.method](rules)


def decide(rules: RuleSet, values: Values, rows: Ints) -> Decisions:
    fired = np.array([values.fires(cue.condition)[rows] for cue in rules.cues], bool)
    return rule_of(rules).decide(values, rows, fired.reshape(-1, len(rows)))


def added_by(cue: Cue, values: Values) -> Floats:
    """What a weak cue adds to its class's score, for each token. A strong cue gives its sign where it fires."""
    push = cue.sign * values.of(cue.varied.term) if cue.varied else cue.push
    return values.strength(cue.condition) * push


def descend(rules: RuleSet, tree: Tree, values: Values, rows: Ints) -> Iterator[tuple[Path, Tree, Ints]]:
    """Every node in the order of `nodes`, with the rows that reach it. An unknown answer goes to `else`."""
    reaching: dict[Path, Ints] = {(): rows}
    answers: dict[object, Mask] = {}
    for path, node in nodes(tree):
        here = reaching.pop(path)
        yield path, node, here
        if isinstance(node, Fork):
            if node.question not in answers:
                answers[node.question] = values.fires(rules.condition(node.question))
            reaching[*path, True], reaching[*path, False] = parted(here, answers[node.question].take(here))


def open_classes(cues: Sequence[Cue], fired: Mask, classes: Sequence[str]) -> tuple[Mask, Mask]:
    """The (classes, tokens) that the strong cues leave open, and the tokens on which they conflict."""
    preferred, excluded = np.zeros((2, len(classes), fired.shape[1]), bool)
    for cue, fires in zip(cues, fired, strict=True):
        if cue.strength == Strength.STRONG:
            verdicts = preferred if cue.polarity == Polarity.PREFERENCE else excluded
            verdicts[classes.index(cue.target)] |= fires
    # Strong cues are ignored where they prefer and exclude one class, prefer two classes, or exclude them all.
    contradicted = preferred & excluded
    rivals = preferred.sum(axis=0) > 1
    preferred &= ~contradicted & ~rivals
    excluded &= ~contradicted
    none_left = excluded.all(axis=0)
    conflict = contradicted.any(axis=0) | rivals | none_left
    return np.where(preferred.any(axis=0), preferred, ~excluded | none_left), conflict


def softmax(scores: Floats) -> Floats:
    """Over the classes, which are the rows."""
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


# A tree with its dynamic questions shifted to the leaves, where they index a table.
# A recognizer can then go down the static tree once for each context, and pick a model by lookup at every frame.

MOST_CELLS = 1_000_000  # in all the tables of one tree; a round number that bounds the size of the file

# Questions of which each implies the next, such as `snr < 10 dB` and `snr < 20 dB`. A token's index on the axis is
# that of the first whose answer is yes; if there is none, as when its snr is unknown, one past the last.
Axis = tuple[Question, ...]


@dataclass(frozen=True)
class Table:
    axes: tuple[Axis, ...]
    cells: tuple[str, ...]  # the last axis runs fastest


@dataclass(frozen=True)
class StaticFork:
    question: Question
    yes: "Lookup"
    no: "Lookup"


Lookup = StaticFork | Table


def cut_of(question: Question) -> tuple[Term, float] | None:
    """The value and the bound, in its base unit, of a question of the form `X < number`."""
    match question.condition:
        case Compare("<", value, Constant(bound)):
            return value, bound
    return None


def axes_of(questions: Iterable[Question]) -> tuple[Axis, ...]:
    """The cuts of one value share an axis. Any other question has its own."""
    groups: dict[object, dict[Question, float]] = {}
    for question in questions:
        key, bound = cut_of(question) or (question, 0)
        groups.setdefault(key, {})[question] = bound
    return tuple(tuple(sorted(group, key=group.__getitem__)) for group in groups.values())


def questions_in(tree: Tree) -> list[Question]:
    """Each once, from the top down."""
    by_depth = sorted(forks(tree).items(), key=lambda entry: len(entry[0]))
    return list(dict.fromkeys(fork.question for _, fork in by_depth))


def shift(rules: RuleSet, tree: Tree) -> Lookup:
    dynamic = {question for question in questions_in(tree) if _is_dynamic(rules.condition(question))}
    cells = 0

    def shifted(tree: Tree) -> Lookup:
        nonlocal cells
        questions = questions_in(tree)
        if static := next((question for question in questions if question not in dynamic), None):
            return StaticFork(static, *(shifted(_given(tree, {static: answer})) for answer in (True, False)))
        axes = axes_of(questions)
        cells += math.prod(len(axis) + 1 for axis in axes)
        if cells > MOST_CELLS:
            raise CuelangError(
                f"{rules.name}: the tables of one tree would pass the limit of {MOST_CELLS:,} cells; "
                "grow smaller trees, or ask about fewer intervals"
            )
        indexes = itertools.product(*(range(len(axis) + 1) for axis in axes))
        return Table(axes, tuple(str(_given(tree, _answers_at(index, axes))) for index in indexes))

    return shifted(tree)


def _answers_at(index: tuple[int, ...], axes: tuple[Axis, ...]) -> dict[Question, bool]:
    """The answers of a token in that cell: on each axis, yes from its index on."""
    return {question: i >= first for axis, first in zip(axes, index, strict=True) for i, question in enumerate(axis)}


def _given(tree: Tree, answers: Mapping[Question, bool]) -> Tree:
    """What is left of the tree once these answers are known."""
    if not isinstance(tree, Fork):
        return tree
    if tree.question in answers:
        return _given(tree.yes if answers[tree.question] else tree.no, answers)
    return Fork(tree.question, _given(tree.yes, answers), _given(tree.no, answers))


def _is_dynamic(condition: Term) -> bool:
    """A column that stands in for a dynamic measure is dynamic too."""
    names = (column_key(part.name) for part in condition.walk() if isinstance(part, Measured | ColumnValue))
    return any(name in vocabulary() and vocabulary()[name].dynamic for name in names)
