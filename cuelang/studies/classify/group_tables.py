"""What is found of each cue in each corpus, style or other group of `vary by`: the rows, and their tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from typing import Any

from cuelang.compiler.rules import Cue
from cuelang.learn.folds import Grouping
from cuelang.learn.intervals import LEVEL, Interval, leaves_out_zero
from cuelang.learn.uncertain import OF_SPEAKERS
from cuelang.learn.vary import FEWEST
from cuelang.learn.weights import GroupWeight
from cuelang.studies.tables import (
    COUNT,
    FIGURES,
    RANGE,
    WORDS,
    Medium,
    ResultColumn,
    ResultTable,
    Tone,
    decimal,
    decimal_range,
)
from cuelang.wording import counted, some

THE_OTHERS = "the others"  # what one of many groups is held against
_MOST_CLASSES = 4  # whose values are shown for each group; a round number


class CueAspect(StrEnum):
    """What is compared of a cue."""

    BOUNDARY = "boundary"
    COVERAGE = "coverage"
    WEIGHT = "weight"


_FORMATS = {CueAspect.BOUNDARY: "zg", CueAspect.COVERAGE: "z.0f", CueAspect.WEIGHT: "z.2f"}


class NoBoundary(StrEnum):
    TOO_FEW = "too few"  # tokens of the cue's class, or of any other
    NO_CONTRAST = "none"  # no value parts the classes in the cue's direction


@dataclass(frozen=True)
class GroupSize:
    """What the intervals of one group rest on."""

    by: str
    group: str
    tokens: int
    speakers: int
    shared: int  # its speakers who are in another group too
    over: Grouping

    @property
    def is_over_speakers(self) -> bool:
        return self.over in OF_SPEAKERS


@dataclass(frozen=True)
class GroupThreshold:
    """The boundary of one number of a cue, within one group."""

    cue: str
    measure: str
    comparison: int | None  # its position among the cue's comparisons
    set: str
    unit: str
    by: str
    group: str
    tokens: int
    speakers: int
    threshold: float | None
    interval: Interval | None
    lacking: NoBoundary | None  # why there is no threshold
    kept_apart: bool | None  # whether this run made its set depend on the topic; None if it has no set

    @property
    def text(self) -> str:
        return str(self.lacking) if self.threshold is None else f"{self.threshold:g} {self.unit}".strip()


@dataclass(frozen=True)
class GroupCoverage:
    cue: str
    by: str
    group: str
    tokens: int  # on which the cue could rightly fire
    coverage: float | None
    interval: Interval | None


@dataclass(frozen=True)
class GroupValues:
    """What one comparison of a cue measures in one class of one group."""

    cue: str
    measure: str
    comparison: int
    unit: str
    by: str
    group: str
    of_class: str
    tokens: int  # that have a value
    unknown: int
    quantiles: tuple[float, ...]  # at 5, 25, 50, 75 and 95%; none without a token

    @property
    def axis(self) -> str:
        return f"{self.measure} ({self.unit})" if self.unit else self.measure


@dataclass(frozen=True)
class GroupDifference:
    """One figure of a cue in `group`, less the same in `against`."""

    cue: str
    aspect: CueAspect
    by: str
    group: str
    against: str
    value: float | None
    value_against: float | None
    difference: float | None
    interval: Interval | None
    over: str  # what the interval takes for a sample, in `group` and then in `against`
    paired: int  # the speakers who are in both
    # Of a boundary:
    measure: str = ""
    comparison: int | None = None
    unit: str = ""

    @property
    def beyond_chance(self) -> bool | None:
        return None if self.interval is None else leaves_out_zero(self.interval)

    def written(self, value: float | None, sign: str = "") -> str:
        """One of its numbers, for people. `sign` is "+" to show that of a positive one too."""
        if value is None:
            return "-"
        if self.aspect is CueAspect.COVERAGE:
            value *= 100
        text = format(value, sign + _FORMATS[self.aspect])
        # An interval that leaves out zero must not seem to end there.
        return format(value, f"{sign}.1g") if value and self.beyond_chance and not float(text) else text

    @property
    def difference_text(self) -> str:
        return self.written(self.difference, "+" if self.difference else "")

    @property
    def interval_text(self) -> str:
        return " to ".join(map(self.written, self.interval)) if self.interval else "-"


@dataclass(frozen=True)
class Across:
    """The rows of all topics. The speakers of `vary by speaker` have thresholds and weights, and are not compared."""

    sizes: list[GroupSize] = field(default_factory=list)
    thresholds: list[GroupThreshold] = field(default_factory=list)
    coverage: list[GroupCoverage] = field(default_factory=list)
    weights: list[GroupWeight] = field(default_factory=list)
    values: list[GroupValues] = field(default_factory=list)
    differences: list[GroupDifference] = field(default_factory=list)

    @property
    def topics(self) -> list[str]:
        """Those whose groups were compared."""
        return list(dict.fromkeys(size.by for size in self.sizes))

    def stored_tables(self) -> list[ResultTable[Any]]:
        """For JSON and CSV. The terminal and the page show parts of them."""
        sizes = _keys("by", "group", "tokens", "speakers", "shared", "over")
        coverage = [*_keys("cue", "by", "group", "tokens", "coverage"), ResultColumn("interval", format=RANGE)]
        return [
            ResultTable("group_sizes", sizes, self.sizes),
            self.threshold_table(),
            ResultTable("group_coverage", coverage, self.coverage),
            self.weight_table(),
            ResultTable("group_values", _value_columns(), self.values),
            ResultTable("group_differences", _difference_columns(), self.differences),
        ]

    def threshold_table(self) -> ResultTable[GroupThreshold]:
        def which(row: GroupThreshold) -> str:
            return f"{row.cue} {row.set} by {row.by} ({'apart' if row.kept_apart else 'pooled'})"

        columns: list[ResultColumn[GroupThreshold]] = [
            *_keys("cue", "measure", "set", "unit", "by"),
            ResultColumn(None, "threshold", WORDS, which, heads_rows=True),
            ResultColumn("group", "group"),
            ResultColumn("tokens", "tokens", COUNT),
            ResultColumn("speakers", "speakers", COUNT),
            ResultColumn("threshold"),
            ResultColumn(None, "boundary", FIGURES, lambda row: row.text),
            ResultColumn("interval", format=RANGE),
            *_keys("lacking", "kept_apart"),
        ]
        note = "Apart: the tuned rules give each group its own threshold. Pooled: they give all groups the same one."
        return ResultTable("group_thresholds", columns, self.thresholds, "Each speaker's own boundary", [note])

    def weight_table(self) -> ResultTable[GroupWeight]:
        columns: list[ResultColumn[GroupWeight]] = [
            ResultColumn("cue", "cue", read=lambda row: row.weight.cue, heads_rows=True),
            ResultColumn("by"),
            ResultColumn("group", "group"),
            ResultColumn("tokens", "tokens", COUNT),
            ResultColumn("speakers", "speakers", COUNT),
            *weight_columns(),
            ResultColumn("pooling"),
            ResultColumn("difference", format=RANGE),
            ResultColumn("spread"),
        ]
        return ResultTable("group_weights", columns, self.weights)

    def groups(self, by: str) -> list[GroupSize]:
        return [size for size in self.sizes if size.by == by]

    def largest_groups(self, by: str, most: int) -> list[str]:
        """Their names, in the topic's own order."""
        kept = sorted(self.groups(by), key=lambda size: -size.tokens)[:most]
        return [size.group for size in self.groups(by) if size in kept]

    def values_of(self, by: str, cue: Cue) -> Iterator[list[GroupValues]]:
        """For each comparison of a cue, its values in the cue's own class and in the commonest others."""
        rows = [row for row in self.values if (row.by, row.cue) == (by, cue.name)]
        sizes = Counter[str]()
        for row in rows:
            sizes[row.of_class] += row.tokens
        shown = sorted(sizes, key=lambda name: (name != cue.target, -sizes[name]))[:_MOST_CLASSES]
        for _, own in groupby((row for row in rows if row.of_class in shown), lambda row: row.comparison):
            yield list(own)

    def difference_table(self, by: str, cues: Sequence[str], mark: str) -> ResultTable[GroupDifference]:
        """The differences of these cues, in their order. Of two groups it has all; of more, those beyond chance.

        `mark` says how those stand out.
        """
        rows = [row for cue in cues for row in self.differences if (row.by, row.cue) == (by, cue)]
        boundaries = Counter((row.cue, row.group, row.against) for row in rows if row.aspect is CueAspect.BOUNDARY)

        def what(row: GroupDifference) -> str:
            if row.aspect is not CueAspect.BOUNDARY:
                return "coverage (%)" if row.aspect is CueAspect.COVERAGE else row.aspect
            name = row.measure if boundaries[row.cue, row.group, row.against] > 1 else row.aspect
            return f"{name} ({row.unit})" if row.unit else name

        def shown(heading: str, read: Callable[[GroupDifference], str]) -> ResultColumn[GroupDifference]:
            return ResultColumn(
                None, heading, FIGURES, read, tone=lambda row: Tone.BOLD if row.beyond_chance else Tone.PLAIN
            )

        groups = [size.group for size in self.groups(by)]
        columns: list[ResultColumn[GroupDifference]] = [
            ResultColumn(None, "cue", WORDS, lambda row: row.cue, heads_rows=True),
            ResultColumn(None, "figure", WORDS, what),
        ]
        if len(groups) == 2:
            title, shown_rows = f"Cues by {by}: {groups[1]} against {groups[0]}", rows
            columns.append(ResultColumn(None, groups[0], FIGURES, lambda row: row.written(row.value_against)))
            columns.append(ResultColumn(None, groups[1], FIGURES, lambda row: row.written(row.value)))
        else:
            title, shown_rows = (
                f"Differences by {by} that are beyond chance",
                [row for row in rows if row.beyond_chance],
            )
            columns.append(ResultColumn(None, "group", WORDS, lambda row: row.group))
            columns.append(ResultColumn(None, "against", WORDS, lambda row: row.against))
        columns += [
            shown("difference", lambda row: row.difference_text),
            shown("95% interval", lambda row: row.interval_text),
            ResultColumn(
                None, "", WORDS, lambda row: "*", applies=lambda row: row.beyond_chance, only_in=Medium.TERMINAL
            ),
        ]
        return ResultTable("differences", columns, shown_rows, title, [_how_many_marked(rows, mark), *self.scope(by)])

    def scope(self, by: str) -> Iterator[str]:
        """Sentences on what the intervals are over, and so on whom they hold for."""
        groups = self.groups(by)
        sampled = [size for size in groups if size.is_over_speakers]
        if sampled:
            counts = some(f"{size.speakers:,} in {size.group}" for size in sampled)
            yield f"The intervals allow for variation between {sampled[0].over}s ({counts})."
        if len(groups) == 2 and groups[0].shared and sampled:
            yield f"Speakers who are in both groups ({groups[0].shared:,}) are compared with themselves."
        elif any(size.shared for size in sampled):
            yield "Speakers who are in several groups are compared with themselves."
        for over in (Grouping.WORD, Grouping.RECORDING, Grouping.TOKEN):
            if names := [size.group for size in groups if size.over is over]:
                yield (
                    f"In {some(names)} there is one speaker, or the speakers are not named. There the intervals only "
                    f"allow for variation between {over}s, so a difference may not hold for other speakers."
                )
        if not all(size.speakers for size in groups):
            yield "To say who speaks in each recording, use --speakers."


def _how_many_marked(rows: Sequence[GroupDifference], mark: str) -> str:
    tested, marked = sum(row.interval is not None for row in rows), sum(bool(row.beyond_chance) for row in rows)
    if not tested:
        return f"Nothing could be compared: a group needs {FEWEST} tokens of a cue's class, and {FEWEST} of another."
    if not marked:
        return f"No difference is larger than chance would explain ({tested:,} could be tested)."
    return (
        f"Beyond chance ({mark}): the 95% interval does not include zero. This is so for {marked:,} of "
        f"{counted(tested, 'difference')}. Even if the groups were alike, up to one in {1 / LEVEL:.0f} would be marked."
    )


def _keys(*keys: str) -> list[ResultColumn[Any]]:
    return [ResultColumn(key) for key in keys]


def _value_columns() -> list[ResultColumn[GroupValues]]:
    def quantile(key: str, at: int) -> ResultColumn[GroupValues]:
        return ResultColumn(key, read=lambda row: row.quantiles[at] if row.quantiles else None)

    return [
        *_keys("cue", "measure", "unit", "by", "group"),
        ResultColumn("class", read=lambda row: row.of_class),
        *_keys("tokens", "unknown"),
        *(quantile(key, at) for at, key in enumerate(("p5", "p25", "median", "p75", "p95"))),
    ]


def _difference_columns() -> list[ResultColumn[GroupDifference]]:
    return [
        *_keys("cue", "aspect", "measure", "unit", "by", "group", "against", "value", "value_against", "difference"),
        ResultColumn("interval", format=RANGE),
        *_keys("beyond_chance", "over", "paired"),
    ]


def weight_columns() -> list[ResultColumn[Any]]:
    """For rows that have a `Weight` as their `weight`."""
    return [
        ResultColumn("weight", "  weight", decimal(2), lambda row: row.weight.weight),
        ResultColumn("interval", "95%\ninterval", decimal_range(2), lambda row: row.weight.interval),
        ResultColumn("per_sd", "weight\nper SD", decimal(2), lambda row: row.weight.per_sd),
        ResultColumn("per_sd_interval", format=RANGE, read=lambda row: row.weight.per_sd_interval),
        ResultColumn("per_unit", read=lambda row: row.weight.per_unit),
        ResultColumn("unit", read=lambda row: row.weight.unit),
    ]
