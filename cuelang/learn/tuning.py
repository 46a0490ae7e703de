"""The state of one tuning: its training tokens, and the choices made so far."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.compiler.rules import Cue, Path, Question, RuleSet
from cuelang.compiler.terms import Choice, Choices, Graded, Parameter, Term, choose
from cuelang.learn.grid import TIE, Grid, Version
from cuelang.learn.intervals import Interval, central, resampled
from cuelang.learn.menus import CueMenus
from cuelang.learn.statistics import ClassCounts, Statistic, WeightedCounts
from cuelang.learn.vote.ramps import Ramp, RampObjective, Ramps
from cuelang.runtime.decide import DecisionRule, rule_of
from cuelang.runtime.values import Values


class StrategyName(StrEnum):
    GAIN = "gain"
    STRONG_FIRST = "strong-first"
    PAPER = "paper"


@dataclass(frozen=True)
class Strategy:
    name: StrategyName | str = StrategyName.GAIN
    strong_precision: float = 0.97  # the share of a strong cue's firings that must be right
    max_leaves: int = 200  # a round number, far more than anyone will read
    # The first paper's rules, for `paper` only. It gives the last number, and leaves the other two open.
    min_fired: int = 5  # a version that fires on fewer of a node's tokens is discarded
    stop_error: float = 0.05  # a node with less error is not split
    min_node: float = 0.05  # nor one with a smaller share of the tokens


@dataclass(frozen=True)
class Varied:
    """A threshold that depends on the answer to a question."""

    question: Question
    yes: "Varied | int"
    no: "Varied | int"


def chosen_term(parameter: Parameter, choice: Varied | int) -> Term:
    if isinstance(choice, int):
        return parameter.at(choice)
    assert choice.question.condition
    yes, no = chosen_term(parameter, choice.yes), chosen_term(parameter, choice.no)
    return Choice(yes, choice.question.condition, no, choice.question.text, span=parameter.span, unit=parameter.unit)


def chosen_text(parameter: Parameter, choice: Varied | int) -> str:
    if isinstance(choice, int):
        return parameter.text(choice)
    return f"({chosen_text(parameter, choice.yes)} if {choice.question.text} else {chosen_text(parameter, choice.no)})"


@dataclass(frozen=True, eq=False)
class Basis:
    """What a parameter was chosen on, so that the choice can be made again on other speakers."""

    cue: Cue
    statistic: Statistic  # of `rows`
    rows: Ints
    path: Path = ()  # of the node at which a tree chose it


@dataclass(eq=False)
class Tuning:
    rules: RuleSet  # with its parameters still free; the passes replace cues' strengths and weights, and the tree
    values: Values
    menus: CueMenus
    classes: tuple[str, ...]
    labels: Ints  # an index into `classes` for each token in `values`
    groups: Ints  # its speaker, or what stands in for one
    rows: Ints  # the training tokens
    strategy: Strategy
    token_weights: Floats | None = None  # what each token in `values` counts as in a vote, if not all alike
    choices: dict[Parameter, int] = field(default_factory=dict)
    varied: dict[Parameter, Varied] = field(default_factory=dict)
    bases: dict[Parameter, Basis] = field(default_factory=dict)
    gains: dict[str, float] = field(default_factory=dict)  # in nats, of the cues in use
    pooling: float = 0  # how firmly the weights of a vote's graded cues were drawn toward their mean
    promise: float | None = None  # the precision that strong cues were held to, if they were
    demoted: dict[str, str] = field(default_factory=dict)  # strong cues made weak, and why
    dropped: list[Cue] = field(default_factory=list)  # the user's cues that a search found no room or use for
    lets: list[str] = field(default_factory=list)  # the definitions that a search's cues need, as source
    remarks: list[str] = field(default_factory=list)

    @property
    def rule(self) -> DecisionRule:
        return rule_of(self.rules)

    @cached_property
    def class_weights(self) -> Floats:
        """What a token of each class counts as."""
        return self.rules.weighting.of_classes(np.bincount(self.labels[self.rows], minlength=len(self.classes)))

    def counts(self, labels: Ints) -> ClassCounts:
        """The statistic by which a split of tokens with these labels is scored."""
        weights = self.class_weights
        if (weights == 1).all():  # Whole numbers are scored much faster.
            return ClassCounts(labels, len(self.classes))
        return WeightedCounts(labels, weights)

    def fix(self, choices: Choices, basis: Basis) -> None:
        self.choices |= choices
        self.bases |= dict.fromkeys(choices, basis)

    def update(self, cue: Cue) -> None:
        self.rules = replace(self.rules, cues=tuple(cue if old.name == cue.name else old for old in self.rules.cues))

    def bound(self, cue: Cue, free: Parameter | Collection[Parameter] = ()) -> Term:
        """The cue's condition with all that is chosen put in, except the set or sets that are `free`."""
        left = [free] if isinstance(free, Parameter) else free
        varied = {p: chosen_term(p, choice) for p, choice in self.varied.items() if p not in left}
        choices = {p: self.choices[p] for p in cue.condition.parameters if p in self.choices and p not in left}
        return choose(cue.condition.bind(varied), choices)

    def fires(self, cue: Cue) -> Mask:
        return self.menus.fires(self.bound(cue))

    def model(self) -> RuleSet:
        """The rules as they will be written."""
        cues = tuple(replace(cue, condition=self.bound(cue)) for cue in self.rules.cues)
        return replace(self.rules, cues=cues, parameters=())


# How firmly the data pin down each tuned threshold.

Points = tuple[tuple[float, float | None], ...]  # a value, and its gain if it could be chosen


@dataclass(frozen=True)
class Threshold:
    """One tuned set. Numbers are in the set's own unit."""

    cue: str  # the one that it was tuned for
    set: str
    unit: str
    text: str  # as it is written in the tuned rules
    value: float  # before any `vary by`
    edge: bool  # whether that is the first or the last of its set
    equally_good: Interval | None = None
    interval: Interval | None = None  # of 95% of the choices on resampled speakers
    curve: Points = ()  # each value's gain, with the other thresholds as tuned


def describe(tuning: Tuning, intervals: bool) -> Iterator[tuple[Parameter, Threshold]]:
    for parameter, basis in tuning.bases.items():
        index = tuning.choices[parameter]
        written = parameter.brackets.text if parameter.brackets else ""
        is_at_an_end = len(parameter) > 2 and index in (0, len(parameter) - 1)
        threshold = Threshold(
            cue=basis.cue.name,
            set=written,
            unit=parameter.unit.name,
            text=chosen_text(parameter, tuning.varied.get(parameter, index)),
            value=float(parameter.numbers[index]),
            edge=is_at_an_end and parameter not in tuning.varied and not parameter.was_auto,
        )
        yield parameter, _with_intervals(threshold, tuning, parameter) if intervals else threshold


def _with_intervals(threshold: Threshold, tuning: Tuning, parameter: Parameter) -> Threshold:
    """The choice is made again as it was made, on the same node's tokens, with the other thresholds as tuned."""
    basis, numbers = tuning.bases[parameter], np.array(parameter.numbers, float)
    term = tuning.bound(tuning.rules.cue(basis.cue.name), free=parameter)
    statistic, draws = basis.statistic, resampled(tuning.groups[basis.rows])
    again: Iterator[Ramp | Version | None]
    if isinstance(term, Graded) and isinstance(statistic, RampObjective):
        curve = Ramps(term, tuning.values, basis.rows).curve(statistic)
        again = (Ramps(term, tuning.values, basis.rows[drawn]).best(statistic.take(drawn)) for drawn in draws)
    else:
        grid = Grid(term, tuning.values)
        curve = grid.curve(statistic, basis.rows)
        again = (grid.best(statistic.take(drawn), basis.rows[drawn]) for drawn in draws)
    as_good = numbers[curve >= curve[tuning.choices[parameter]] - TIE]
    chosen = [numbers[version.choices[parameter]] for version in again if version] if len(basis.rows) else []
    return replace(
        threshold,
        equally_good=(float(as_good.min()), float(as_good.max())),
        # The interval would be that of one threshold for all, and could pass for that of each group's own.
        interval=central(chosen) if chosen and parameter not in tuning.varied else None,
        curve=tuple((float(x), float(y) if np.isfinite(y) else None) for x, y in zip(numbers, curve, strict=True)),
    )
