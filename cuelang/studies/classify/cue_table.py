"""The table of cues: one list of columns for JSON, CSV, the terminal, a notebook and the report."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from cuelang.compiler.rules import Cue, RuleSet
from cuelang.learn.importance import Loss
from cuelang.learn.scores import CueScore
from cuelang.runtime.decide import rule_of
from cuelang.studies.classify.evidence import CueEvidence, Grade
from cuelang.studies.classify.gains import WrittenThreshold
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
    percentage,
    percentage_range,
)
from cuelang.studies.verdict import Standing, Verdict

TERMINAL, PAGE = Medium.TERMINAL, Medium.PAGE


@dataclass(frozen=True)
class CueRow:
    evidence: CueEvidence  # of the cue as it is written
    score: CueScore  # the same, unless it was tuned in this run: then of the versions that the folds chose
    thresholds: tuple[WrittenThreshold, ...]
    loss: Loss | None = None  # of accuracy, without the cue

    @property
    def cue(self) -> Cue:
        return self.evidence.cue

    @property
    def grade(self) -> Grade | None:
        return self.evidence.grade


CueColumn = ResultColumn[CueRow]


def cue_table(
    rules: RuleSet, rows: Sequence[CueRow], verdict: Verdict, standing: Standing, intervals: bool
) -> ResultTable[CueRow]:
    """`standing` is that of the rows' scores. Without `intervals`, a terminal leaves out those of the precision."""
    is_tuned = verdict.standing.is_cross_validated
    firings = [*(_written_version() if is_tuned else ()), *_firings(standing, is_tuned, intervals)]
    columns = [
        *_names(),
        *_losses(verdict.standing),
        *_thresholds(rows),
        *_only_for(lambda row: row.grade is None, firings),
        _unknown(rows),
    ]
    if any(cue.varied for cue in rules.cues):
        columns.append(CueColumn("weight_by_group", read=lambda row: row.cue.varied and row.cue.varied.text))
    if any(row.grade for row in rows):
        columns += _only_for(lambda row: row.grade, _grades(rows, verdict.as_written))
    if is_tuned:
        columns += _tuning()
    if rule_of(rules).weighs_cues:
        columns.append(CueColumn(None, "weight", FIGURES, _weight, tone=_faint_if_unused))
    elif is_tuned:
        columns.append(CueColumn(None, "used", WORDS, _used, only_in=TERMINAL, tone=_faint_if_unused))
    return ResultTable("cues", columns, rows)


def _only_for(applies: Callable[[CueRow], object], columns: Iterable[CueColumn]) -> list[CueColumn]:
    return [replace(column, applies=applies) for column in columns]


def _names() -> list[CueColumn]:
    def bold_if_strong(row: CueRow) -> Tone:
        return Tone.BOLD if row.cue.strength == "strong" else Tone.PLAIN

    return [
        CueColumn("name", "cue", read=lambda row: row.cue.name, tone=bold_if_strong),
        CueColumn(None, "", read=lambda row: _brief_kind(row.cue), only_in=TERMINAL, is_aside=True),
        CueColumn(None, "", read=lambda row: kind_of_cue(row.cue), only_in=PAGE, is_aside=True),
        CueColumn("strength", read=lambda row: row.cue.strength),
        CueColumn("polarity", read=lambda row: row.cue.polarity),
        CueColumn("class", read=lambda row: row.cue.target),
        CueColumn("weight", read=lambda row: None if row.cue.varied else row.cue.weight),
    ]


def _losses(standing: Standing) -> list[CueColumn]:
    """JSON, CSV and the terminal have these in the table of weights."""

    def lost(row: CueRow) -> str:
        return decimal(1, 100)(row.loss.lost) if row.loss and row.evidence.used else "not used"

    def interval(row: CueRow) -> object:
        return row.loss.interval if row.loss and row.evidence.used else None

    points = CueColumn(None, "points lost", FIGURES, lost, only_in=PAGE, tone=_faint_if_unused, standing=standing)
    return [
        replace(points, applies=lambda row: row.loss),
        CueColumn(None, "", decimal_range(1, 100), interval, only_in=PAGE, applies=interval, is_aside=True),
    ]


def _thresholds(rows: Sequence[CueRow]) -> list[CueColumn]:
    def listed(row: CueRow) -> str:
        lines = (f"{each.text} ({RANGE(each.interval)})" if each.interval else each.text for each in row.thresholds)
        return "\n".join(lines)

    def ramp(row: CueRow) -> str:
        grade = row.grade
        assert grade and row.cue.graded
        text = "higher" if row.cue.graded.rising else "lower"
        if grade.low is not None and grade.high is not None:
            text += f", {grade.low:g} to {grade.high:g} {grade.unit}".rstrip()
        return f"{text} (chosen: {_chosen(row)})" if row.evidence.thresholds else text

    has_intervals = any(each.interval for row in rows for each in row.thresholds)
    return [
        CueColumn(None, "thresholds", WORDS, listed, only_in=PAGE, standing="(95% interval)" if has_intervals else ""),
        CueColumn(None, "direction and range", WORDS, ramp, only_in=TERMINAL, applies=lambda row: row.grade),
    ]


def _written_version() -> list[CueColumn]:
    """What is shown of a yes-or-no cue that was tuned in this run, before its held-out precision."""
    training = Standing.TRAINING
    return [
        CueColumn(None, "chosen", WORDS, _chosen, only_in=TERMINAL),
        CueColumn(None, "versions", COUNT, lambda row: row.evidence.versions, only_in=TERMINAL),
        CueColumn(None, "fired", COUNT, lambda row: row.evidence.fired, only_in=PAGE, standing=training),
        CueColumn(None, "cover-\nage", percentage(), lambda row: row.evidence.coverage, is_aside=True),
        CueColumn(None, "precision", percentage(), lambda row: row.evidence.precision, only_in=PAGE, standing=training),
    ]


def _firings(standing: Standing, is_tuned: bool, intervals: bool) -> list[CueColumn]:
    counts = [
        CueColumn("fired", "fired", COUNT, lambda row: row.score.fired, standing=standing),
        CueColumn("errors", "errors", COUNT, lambda row: row.score.errors, only_in=TERMINAL),
        CueColumn("coverage", "cover-\nage", percentage(), lambda row: row.score.coverage, is_aside=True),
    ]
    if is_tuned:  # these counts are then not of the thresholds beside them, so they are only stored
        counts = [replace(column, heading=None) for column in counts]
    interval = CueColumn("interval", "95%\ninterval", percentage_range(), lambda row: row.score.interval, is_aside=True)
    return [
        *counts,
        CueColumn("precision", "preci-\nsion", percentage(), lambda row: row.score.precision, standing=standing),
        interval if intervals else replace(interval, only_in=PAGE),
        CueColumn(None, "chance", percentage(), lambda row: row.score.chance, only_in=PAGE, is_aside=True),
    ]


def _unknown(rows: Sequence[CueRow]) -> CueColumn:
    def warn_if_most(row: CueRow) -> Tone:
        return Tone.WARNING if row.evidence.unknown > 0.5 else Tone.PLAIN

    heading = "un-\nknown" if any(row.evidence.unknown for row in rows) else None
    return CueColumn("unknown", heading, percentage(), lambda row: row.evidence.unknown, tone=warn_if_most)


def _grades(rows: Sequence[CueRow], standing: Standing) -> list[CueColumn]:
    def part(name: str) -> Callable[[CueRow], object]:
        return lambda row: getattr(row.grade, name) if row.grade else None

    columns = [
        CueColumn("graded", read=lambda row: row.grade is not None),
        *(CueColumn(name, read=part(name)) for name in ("low", "high", "unit", "if_unknown")),
        CueColumn("mean_in_class", "in its\nclass", decimal(2), part("mean_in_class"), standing=standing),
        CueColumn("mean_in_others", "in\nothers", decimal(2), part("mean_in_others"), is_aside=True),
    ]
    if any(row.grade and row.grade.applies_to is not None for row in rows):
        columns.append(CueColumn("applies_to", "applies\nto", replace(COUNT, missing="all"), part("applies_to")))
    return columns


def _tuning() -> list[CueColumn]:
    return [
        CueColumn("chosen", read=lambda row: tuple(threshold.text for threshold in row.evidence.thresholds)),
        CueColumn("versions", read=lambda row: row.evidence.versions),
        CueColumn("gain", read=lambda row: row.evidence.gain),
        CueColumn("used", read=lambda row: row.evidence.used),
        CueColumn("tuned_fired", read=lambda row: row.evidence.fired),
        CueColumn("tuned_errors", read=lambda row: row.evidence.errors),
        CueColumn("tuned_coverage", read=lambda row: row.evidence.coverage),
        CueColumn("remarks", read=lambda row: row.evidence.remarks),
    ]


def _chosen(row: CueRow) -> str:
    """A star marks a value at the edge of its set."""
    return ", ".join(f"{each.text}*" if each.edge else each.text for each in row.evidence.thresholds)


def _used(row: CueRow) -> str:
    return "yes" if row.evidence.used else "no"


def _weight(row: CueRow) -> str:
    cue = row.cue
    if cue.strength == "strong":
        return "decides" if cue.sign > 0 else "excludes"
    if cue.varied:
        return "by group"
    return f"{abs(cue.push):.2f}" if cue.push else "unused"


def _faint_if_unused(row: CueRow) -> Tone:
    return Tone.PLAIN if row.evidence.used else Tone.FAINT


def kind_text(strength: str, polarity: str, target: str) -> str:
    """Such as `weak, against velar`."""
    return f"{strength}, {'against' if polarity == 'exclusion' else 'for'} {target}"


def kind_of_cue(cue: Cue) -> str:
    return kind_text(cue.strength, cue.polarity, cue.target)


def strength_in_name(name: str, target: str) -> str | None:
    """A cue without a name of its own is called by its header, which it keeps when it is made weak."""
    header = re.fullmatch(rf"(strong|weak)( preference| exclusion)? {re.escape(target)}", name)
    return header[1] if header else None


def _brief_kind(cue: Cue) -> str:
    """Such as `strong not velar`; nothing if the cue's name says it."""
    named = strength_in_name(cue.name, cue.target)
    if named == cue.strength:
        return ""
    if named == "strong":
        return "now weak"
    target = cue.target if cue.sign > 0 else f"not {cue.target}"
    return f"strong {target}" if cue.strength == "strong" else target
