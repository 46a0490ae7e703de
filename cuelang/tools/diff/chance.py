"""Whether two tunings' numbers differ by more than other speakers would have moved them.

Each record has a standard error for each number that its tuning chose, and the two are put to Welch's test. A number
that the record does not have, such as one that a person has edited since, is not judged.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cuelang.compiler.lowering import form_of
from cuelang.compiler.rules import RuleSet
from cuelang.compiler.terms import Constant, Term
from cuelang.language.edits import one_line
from cuelang.learn.estimates import MOST_GROUPS, Branch, branches
from cuelang.learn.folds import FOLDS, Grouping
from cuelang.learn.intervals import LEVEL, Interval, student
from cuelang.output.record import NumberEstimate, NumberKind
from cuelang.studies.fingerprints import share_a_speaker
from cuelang.studies.source import write_answers
from cuelang.units import PLAIN
from cuelang.wording import counted


class TunedNumber(NamedTuple):
    """A number as one side writes it, or a choice between numbers."""

    rules: RuleSet
    owner: str  # the name of its cue, or the text of its question
    term: Term


@dataclass(frozen=True)
class Finding:
    """How a change of a number stands against chance. Its numbers are in `unit`."""

    beyond_chance: bool | None = None  # None if a side has no record of the number
    interval: Interval | None = None  # 95%, of the new number less the old
    unit: str = ""
    group: str = ""  # Of a number that varies by group, the interval is that of the group which moved most surely.
    # Where a tree chose the number below its top: the tokens that it chose it on, on each side.
    old_under: str = ""
    new_under: str = ""
    on_all_tokens: tuple[float, float] | None = None  # what each side would have chosen, if those places differ


class _Gap(NamedTuple):
    """The new number less the old."""

    size: float
    error: float
    freedom: int

    def margin(self, tests: int) -> float:
        """Half the interval, widened by Bonferroni's rule if it is one of several `tests`."""
        return self.error * student(1 - LEVEL / tests, self.freedom)


def _gap(old: tuple[float, float], old_groups: int, new: tuple[float, float], new_groups: int) -> _Gap:
    """Each side is a value and its standard error. The degrees of freedom are Welch and Satterthwaite's."""
    variances = old[1] ** 2, new[1] ** 2
    freedoms = (max(min(groups, MOST_GROUPS) - 1, 1) for groups in (old_groups, new_groups))
    freedom = sum(variances) ** 2 / sum(each**2 / own for each, own in zip(variances, freedoms, strict=True))
    return _Gap(new[0] - old[0], math.sqrt(sum(variances)), max(int(freedom), 1))


def judge(kind: NumberKind, old: TunedNumber, new: TunedNumber) -> Finding:
    pairs = list(_for_the_same_tokens(old.term, new.term))
    found = []
    for before, after in pairs:
        was, now = _recorded(kind, old, before.number), _recorded(kind, new, after.number)
        if not (was and now):
            return Finding()
        gap = _gap((was.value, was.error), was.groups, (now.value, now.error), now.groups)
        found.append((gap, was, now, max(after, before, key=lambda branch: len(branch.answers))))
    if not found:
        return Finding()
    gap, was, now, branch = max(found, key=lambda each: abs(each[0].size) / each[0].margin(len(pairs)))
    unit, margin = branch.number.unit or PLAIN, gap.margin(len(pairs))
    beyond_chance, on_all_tokens = abs(gap.size) > margin, None
    interval: Interval | None = (unit.from_base(gap.size - margin), unit.from_base(gap.size + margin))
    if set(was.under) != set(now.under):
        # The two were chosen on other kinds of token, so they may differ for that reason alone. The change counts only
        # if the cue's boundary on all tokens has moved the same way.
        before_all, after_all = (each.overall or (each.value, each.error) for each in (was, now))
        overall = _gap(before_all, was.groups, after_all, now.groups)
        on_all_tokens = unit.from_base(before_all[0]), unit.from_base(after_all[0])
        if beyond_chance and not (abs(overall.size) > overall.margin(1) and overall.size * gap.size > 0):
            beyond_chance, interval = False, None
    places = write_answers(was.under), write_answers(now.under)
    return Finding(beyond_chance, interval, unit.name, _group(branch), *places, on_all_tokens)


def _recorded(kind: NumberKind, side: TunedNumber, number: Term) -> NumberEstimate | None:
    """The record's entry for this very value. If a cue has the same number twice, the less sure one."""
    record = side.rules.provenance.record
    if not (record and isinstance(number, Constant)):
        return None
    own = (each for each in record.estimates if (each.owner, each.kind) == (side.owner, kind))
    same = (each for each in own if math.isclose(each.value, number.value, rel_tol=1e-8))
    return max(same, key=lambda each: each.error, default=None)


def _for_the_same_tokens(old: Term, new: Term) -> Iterator[tuple[Branch, Branch]]:
    """The pairs of numbers of which one's group holds the other's. There are none if the sides' groups cross."""

    def answers(branch: Branch) -> set[tuple[str, bool]]:
        return {(form_of(question).key, answer) for question, answer in branch.answers}

    olds, news = list(branches(old)), list(branches(new))
    pairs = [(a, b) for a in olds for b in news if answers(a) <= answers(b) or answers(b) <= answers(a)]
    if {a for a, _ in pairs} == set(olds) and {b for _, b in pairs} == set(news):
        yield from pairs


def _group(branch: Branch) -> str:
    asked = ((one_line(question.span), answer) for question, answer in branch.answers if question.span)
    return " and ".join(question if answer else f"not ({question})" for question, answer in asked)


def cautions(old: RuleSet, new: RuleSet) -> Iterator[str]:
    """What a reader must know of the verdicts on two rule sets' numbers. Untuned rules get none, and need no word."""
    if not (old.provenance.is_tuned and new.provenance.is_tuned):
        return
    sides = {"old": old, "new": new}
    if lacking := [sentence for name, rules in sides.items() if (sentence := _why_unrecorded(name, rules))]:
        yield from lacking
        return
    was, now = old.provenance.record, new.provenance.record
    if not (was and now and was.estimates and now.estimates) or was == now:
        return
    for name, record in (("old", was), ("new", now)):
        over = {each.over for each in record.estimates} - {Grouping.SPEAKER, Grouping.FOLDER}
        if over:
            yield f"The {name} rules {_too_few(record.speakers, ' and '.join(f'{each}s' for each in sorted(over)))}"
    if was.digests.corpus == now.digests.corpus:
        yield "Both were tuned on the same tokens. 'Chance' is how far a number would move with other speakers."
    elif share_a_speaker(was.digests.speakers, now.digests.speakers):
        yield (
            "Both were tuned on some speakers of the same names. The intervals take the speakers to be different "
            "people; if they are the same, a real change may be missed."
        )


def _why_unrecorded(name: str, rules: RuleSet) -> str:
    provenance = rules.provenance
    unjudged = "so cuelang cannot test which changes are more than chance"
    if provenance.lacks_its_record:
        return f"The record that the {name} rules name in their first line is missing or has been changed, {unjudged}."
    if not provenance.records_errors:
        return f"The {name} rules were tuned by cuelang {provenance.release}, {unjudged}; tune their cues again."
    return ""


def _too_few(speakers: int, over: str) -> str:
    whom = counted(speakers, "speaker") if 0 < speakers < FOLDS else "one speaker, or on unnamed ones"
    return (
        f"were tuned on {whom}, so the intervals allow for variation between their {over}, but not between speakers. "
        "A change may not hold for other voices."
    )
