"""Whether measures differ between groups of tokens. Each speaker counts once in a group, however much she says."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from cuelang.arrays import Ints, rows_by_code
from cuelang.compiler.names import letters
from cuelang.corpus.columns import Column, Numbers, Words, column_key
from cuelang.corpus.model import Corpus
from cuelang.corpus.tables.export import check_table, header, write_table
from cuelang.errors import CuelangError, Notice
from cuelang.learn.intervals import leaves_out_zero
from cuelang.learn.speaker_means import MeanDifference, Pairing, SpeakerMeans, StudentEstimate, difference_of, mean_of
from cuelang.output.writer import Kind
from cuelang.studies.tables import (
    COUNT,
    Format,
    Record,
    ResultColumn,
    ResultTable,
    Tone,
    as_columns,
    decimal,
    decimal_range,
)
from cuelang.wording import counted, some

_DIGITS = {"Hz": 0, "ms": 0, "": 2, "Bark": 2, "ERB": 2, "st": 2, "Hz/ms": 2, "dB/ms": 3}  # by unit; else one
_MOST_EXTRA_DIGITS = 2
_TAKEN = ("measure", "speakers", "tokens", "mean", "low", "high", "difference", "p", "paired", "sd", "unknown")
# A mix of phones is remarked on if it surely differs, and would alone take up this share of a difference's margin.
_SURE_P, _SHARE_OF_MARGIN = 0.001, 0.5
# Of a few measures, each was asked for by name, and one that is never known is worth naming. Of more, such as the
# usual ones, it is only one that does not suit these phones, as VOT does not suit a fricative.
FEW_MEASURES = 12


@dataclass(frozen=True)
class GroupQuestion:
    by: Sequence[str] = ()  # each is a comparison of its own
    within: str | None = None  # whose groups are kept apart, so that like is compared with like
    baseline: str | None = None  # the group that the others are compared with, if not the first

    def __post_init__(self) -> None:
        if not self.by and (self.within or self.baseline):
            raise CuelangError(f"{'--within' if self.within else '--baseline'} needs --by, which names the groups")
        if self.within in self.by:
            raise CuelangError(f"--by and --within both name '{self.within}', which leaves nothing to compare")

    @classmethod
    def of(cls, by: Sequence[str], within: str | None, baseline: str | None) -> "GroupQuestion":
        return cls((by,) if isinstance(by, str) else tuple(dict.fromkeys(by)), within, baseline)


@dataclass(frozen=True, eq=False)
class GroupMean:
    """One measure in one group."""

    measure: str
    unit: str
    part: str | None  # the group of `within`
    group: str
    speakers: SpeakerMeans
    unknown: int  # tokens in which the measure is unknown
    mean: StudentEstimate | None  # of the speakers' means
    difference: MeanDifference | None  # from the baseline

    @property
    def count(self) -> int:
        """Of the tokens in which the measure is known."""
        return int(self.speakers.tokens.sum())

    @property
    def change(self) -> StudentEstimate | None:
        return self.difference.estimate if self.difference else None

    @property
    def is_different(self) -> bool:
        return leaves_out_zero(self.change.interval if self.change else None)

    def figures(self) -> Record:
        means, change = self.speakers.means, self.change
        low, high = (self.mean and self.mean.interval) or (None, None)
        least, most = (change and change.interval) or (None, None)
        return {
            "speakers": len(means),
            "tokens": self.count,
            "mean": self.mean and self.mean.value,
            "low": low,
            "high": high,
            "difference": change and change.value,
            "difference_low": least,
            "difference_high": most,
            "p": change and change.p,
            "paired": self.difference and self.difference.paired,
            "sd": float(means.std(ddof=1)) if len(means) > 1 else None,
            "unknown": self.unknown,
        }


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """Every measure in the groups of one `by`."""

    by: str
    within: str | None
    groups: Sequence[str]  # the baseline is the first
    rows: Sequence[GroupMean]  # by measure, then part, then group
    who: str  # what to call a speaker
    speaker_names: Sequence[str]  # by number. The first stands for all who are not identified
    without_group: int  # tokens, which are left out
    without_speaker: int  # of the others
    pooled: Sequence[str]  # the phones, if some mean is over several
    notices: Sequence[Notice]

    @property
    def is_known(self) -> bool:
        """Whether any token has a value."""
        return any(row.mean for row in self.rows)

    def records(self) -> list[Record]:
        """A measure is called as the token table heads it, and so is a group's column."""
        records = []
        for row in self.rows:
            record: Record = {"measure": header(row.measure, Numbers(np.zeros(0), row.unit))}
            record[heading_of(self.by)] = row.group
            if self.within:
                record[heading_of(self.within)] = row.part
            records.append(record | row.figures())
        return records

    def measures(self) -> list["GroupComparison"]:
        """The comparison of each measure alone."""
        return [replace(self, rows=list(own)) for _, own in groupby(self.rows, attrgetter("measure"))]

    def table(self) -> ResultTable[GroupMean]:
        """Of a single measure."""
        first = self.rows[0]
        estimates = [row.mean for row in self.rows] + [row.change for row in self.rows]
        digits = max(_digits(estimate, first.unit) for estimate in estimates)
        number, ends = decimal(digits), decimal_range(digits)

        def of_difference(
            heading: str, form: Format, read: Callable[[StudentEstimate], object]
        ) -> ResultColumn[GroupMean]:
            return ResultColumn(
                None,
                heading,
                form,
                lambda row: row.change and read(row.change),
                applies=lambda row: row.group != self.groups[0],
                tone=lambda row: Tone.BOLD if row.is_different else Tone.PLAIN,
                is_aside=form.is_interval,
            )

        columns: list[ResultColumn[GroupMean]] = [
            ResultColumn("part", self.within, heads_rows=True),
            ResultColumn("group", self.by),
            ResultColumn(None, f"{self.who}s", COUNT, lambda row: len(row.speakers.means)),
            ResultColumn("count", "tokens", COUNT),
            ResultColumn("unknown", "un-\nknown", COUNT, applies=attrgetter("unknown")),
            ResultColumn(None, "mean", number, lambda row: row.mean and row.mean.value),
            ResultColumn(None, "95%\ninterval", ends, lambda row: row.mean and row.mean.interval, is_aside=True),
            of_difference("differ-\nence", number, attrgetter("value")),
            of_difference("95%\ninterval", ends, attrgetter("interval")),
            ResultColumn(None, "paired", COUNT, _paired, applies=_paired),
        ]
        title = f"{first.measure} ({first.unit})" if first.unit else first.measure
        return ResultTable("groups", columns, self.rows, title)

    def tables(self) -> list[ResultTable[GroupMean]]:
        """One for each measure that is ever known. The last has the notes on all."""
        known = [each.table() for each in self.measures() if each.is_known]
        tables = known or [self.measures()[0].table()]
        return [*tables[:-1], replace(tables[-1], notes=list(self.notes()))]

    def pairings(self) -> set[Pairing]:
        return {row.difference.pairing for row in self.rows if row.difference}

    def notes(self) -> Iterator[str]:
        who = self.who
        yield f"Each {who} counts once: a group's mean is the mean of its {who}s' means."
        if len(self.groups) > 1:
            yield f"Each difference is the group minus {self.groups[0]}. To compare with another group, use --baseline."
        if any(map(_paired, self.rows)):
            yield f"Paired {who}s are in both groups, and are compared with themselves."
        if any(row.difference and row.difference.unused for row in self.rows) or Pairing.BOTH in self.pairings():
            yield f"If only some {who}s are in both groups, the difference may not equal one mean minus the other."
        if self.pooled and not self.within:
            yield f"The phones {some(self.pooled, 8)} are pooled; --within phone keeps them apart."
        never = [each.rows[0].measure for each in self.measures() if not each.is_known]
        if never and len(self.measures()) <= FEW_MEASURES:
            yield f"Unknown in every token: {some(never)}."
        if self.without_group:
            topics = f"{self.by} or {self.within}" if self.within else self.by
            yield f"Left out: {counted(self.without_group, 'token')} whose {topics} is unknown."
        if self.without_speaker:
            tokens = counted(self.without_speaker, "token")
            yield f"Nothing says who spoke {tokens}, so they count as one speaker's; say who with --speakers."
        if any(len(row.speakers.means) == 1 for row in self.rows):
            yield f"A group with only one {who} has no interval."


def heading_of(topic: str) -> str:
    """The header of a summary's column of groups."""
    name = letters(topic)
    if column_key(name) in _TAKEN:
        name = f"by {name}"
    return name.replace(" ", "_")


def written_in(value: float | None, unit: str) -> str:
    return decimal(_DIGITS.get(unit, 1))(value)


def _digits(estimate: StudentEstimate | None, unit: str) -> int:
    """More than is usual for the unit, where the interval is narrow or its end would pass for 0."""
    usual = _DIGITS.get(unit, 1)
    if not (estimate and estimate.interval):
        return usual
    low, high = estimate.interval
    digits = usual
    while digits < usual + _MOST_EXTRA_DIGITS and min((high - low) / 4, abs(low), abs(high)) < 0.5 * 10.0**-digits:
        digits += 1
    return digits


def _paired(row: GroupMean) -> int:
    return row.difference.paired if row.difference else 0


def write_summary(path: Path, comparisons: Sequence[GroupComparison], corpus: Corpus) -> list[Notice]:
    """With several comparisons, each has a column for its groups, which is empty in the others' rows."""
    if not comparisons:
        raise CuelangError("--summary needs --by, which names the groups")
    check_table(path, corpus, Kind.SCORES)
    records = [record for comparison in comparisons for record in comparison.records()]
    keys = ["measure", *(heading_of(each.by) for each in comparisons), *records[0]]
    columns = as_columns([{key: record.get(key) for key in keys} for record in records])
    # A small p would be rounded to 0 with the other figures.
    columns["p"] = Numbers(np.array([record["p"] for record in records], float))
    return write_table(path, columns, Kind.SCORES)


def compare(
    question: GroupQuestion, columns: Mapping[str, Column], groups: Mapping[str, Words], corpus: Corpus, rows: Ints
) -> list[GroupComparison]:
    """A comparison for each `by`. The columns, and the groups of each topic, are of these rows of the corpus."""
    measures = {name: numbers for name, column in columns.items() if (numbers := _as_numbers(column))}
    if question.by and not measures:
        raise CuelangError("there is no number to compare between the groups; name a measure with --add")
    orders = {by: _in_order(by, groups[by], question.baseline) for by in question.by}
    if question.baseline and not any(_is_called(order[0], question.baseline) for order in orders.values()):
        known = some((name for order in orders.values() for name in order), 12)
        raise CuelangError(f"--baseline: no token is in a group '{question.baseline}'; the groups are {known}")
    parts = groups[question.within] if question.within else Words(np.zeros(len(rows), int), ("",))
    comparisons = []
    for by, order in orders.items():
        in_order = Words(groups[by].recoded(order), tuple(order))
        design = _Design(in_order, parts, corpus.speaker.take(rows), corpus.phone.take(rows))
        comparisons.append(_comparison(by, question.within, design, measures, corpus))
    return comparisons


def _as_numbers(column: Column) -> Numbers | None:
    """A condition counts 1 where it holds, so that its mean is a share."""
    if isinstance(column, Numbers):
        return column
    if column.names and set(column.names) <= {"FALSE", "TRUE"}:
        return Numbers(np.where(column.known, column.among(["TRUE"]), np.nan))
    return None


def _is_called(group: str, name: str | None) -> bool:
    return name is not None and column_key(group) == column_key(name)


def _in_order(by: str, groups: Words, baseline: str | None) -> list[str]:
    if not (names := list(groups.counts())):
        raise CuelangError(f"--by: '{by}' is unknown for every token")
    # Letter case counts where it tells groups apart, as with `t` and `T`.
    return sorted(names, key=lambda name: (name != baseline, not _is_called(name, baseline)))


class _Design:
    """The tokens of one comparison, sorted into its parts and groups."""

    def __init__(self, groups: Words, parts: Words, speakers: Words, phones: Words) -> None:
        """The first of the groups' names is the baseline."""
        self.groups, self.phones = groups, phones
        self.speakers = speakers.codes + 1  # so that those who are not identified have a number too
        self.placed = np.flatnonzero(groups.known & parts.known)
        self._cells = {part: _split(groups, tokens) for part, tokens in _split(parts, self.placed).items()}

    def means(self, name: str, column: Numbers) -> Iterator[GroupMean]:
        for part, cells in self._cells.items():
            own = {group: SpeakerMeans.of(column.values[at], self.speakers[at]) for group, at in cells.items()}
            baseline = own.get(self.groups.names[0])
            for group, each in own.items():
                mean = mean_of(each.means) if len(each.means) else None
                difference = None
                if mean and baseline and len(baseline.means) and each is not baseline:
                    difference = difference_of(each, baseline)
                unknown = len(cells[group]) - int(each.tokens.sum())
                yield GroupMean(name, column.unit, part or None, group, each, unknown, mean, difference)

    def pooled_phones(self) -> list[str]:
        """All the phones, if a mean is over several. Groups that are classes of phones are meant to have their own."""
        by_phone = _split(self.phones, self.placed[self.phones.known[self.placed]])
        are_shared = any(len(_split(self.groups, tokens)) > 1 for tokens in by_phone.values())
        cells = (tokens for part in self._cells.values() for tokens in part.values())
        are_pooled = any(len(self.phones.take(tokens).counts()) > 1 for tokens in cells)
        return list(by_phone) if are_shared and are_pooled else []


def _split(words: Words, tokens: Ints) -> dict[str, Ints]:
    """The tokens of each word that they have, in the order of the words."""
    return {words.names[words.codes[tokens[at[0]]]]: tokens[at] for at in rows_by_code(words.codes[tokens]) if len(at)}


def _comparison(
    by: str, within: str | None, design: _Design, measures: Mapping[str, Numbers], corpus: Corpus
) -> GroupComparison:
    if not len(design.placed):
        raise CuelangError(f"--within: '{within}' is unknown for every token whose {by} is known")
    rows = [row for name, column in measures.items() for row in design.means(name, column)]
    pooled, notices = design.pooled_phones(), []
    if pooled:
        of_phones = {name: _means_of_phones(column, design.phones) for name, column in measures.items()}
        by_mix = (row for name, column in of_phones.items() for row in design.means(name, column))
        if mix := next((mix for row, mix in zip(rows, by_mix, strict=True) if _mix_matters(row, mix)), None):
            notices.append(_about_the_mix(by, design.groups.names[0], mix))
    return GroupComparison(
        by=by,
        within=within,
        groups=design.groups.names,
        rows=rows,
        who=corpus.who,
        speaker_names=("", *corpus.speaker.names),
        without_group=len(design.speakers) - len(design.placed),
        without_speaker=int((design.speakers[design.placed] == 0).sum()),
        pooled=pooled,
        notices=notices,
    )


def _means_of_phones(column: Numbers, phones: Words) -> Numbers:
    """Each known value replaced by the mean of its phone."""
    known, cells = column.known, phones.codes + 1
    means = np.bincount(cells, np.where(known, column.values, 0)) / np.maximum(np.bincount(cells, known), 1)
    return replace(column, values=np.where(known, means[cells], np.nan))


def _mix_matters(row: GroupMean, by_mix: GroupMean) -> bool:
    """A mix that differs only by chance is in the interval already."""
    if not (row.change and by_mix.change and (interval := row.change.interval)):
        return False
    mix, margin = by_mix.change, (interval[1] - interval[0]) / 2
    return (mix.p or 0) < _SURE_P and abs(mix.value) > _SHARE_OF_MARGIN * margin


def _about_the_mix(by: str, baseline: str, mix: GroupMean) -> Notice:
    assert mix.change
    amount = f"{written_in(abs(mix.change.value), mix.unit)} {mix.unit}".strip()
    return Notice(
        by,
        f"{mix.group} has another mix of phones than {baseline}, which alone would move {mix.measure} by about "
        f"{amount}; to compare like with like, use --within phone",
    )
