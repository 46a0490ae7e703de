"""A table with a row for each token and moment, as `measure --long` writes it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cuelang.corpus.columns import Column, Numbers, Words, column_key, joined
from cuelang.corpus.tables.tokens import has_role
from cuelang.errors import CuelangError
from cuelang.tools.measure.columns import Wanted

_TOKEN, _TIME = "token", "time"


@dataclass(frozen=True)
class Trajectories:
    unit: str  # of the moments
    columns: Mapping[str, Mapping[float, str]]  # for each trajectory, the column of each of its moments
    replaced: frozenset[str]  # the columns that are nothing but one of those moments


def check_moments(wanted: Sequence[Wanted]) -> None:
    units = {each.moment.unit for each in wanted if each.moment}
    if not units:
        raise CuelangError("--long needs a measure at several time points, such as --add 'F2 at <10..90 step 10> %'")
    if len(units) > 1:
        raise CuelangError(
            "--long writes one column for the time, so give the time points of every --add in % or all in ms"
        )


def trajectories_of(named: Sequence[tuple[Wanted, str]], kept: set[str]) -> Trajectories:
    """`named` has each wanted column with the name that it got. The columns that are `kept` stay in any case."""
    columns: dict[str, dict[float, str]] = defaultdict(dict)
    unit = ""
    for wanted, name in named:
        if wanted.moment:
            columns[wanted.moment.trajectory][wanted.moment.time], unit = name, wanted.moment.unit
    kept = kept | {name for wanted, name in named if not wanted.moment}
    return Trajectories(unit, columns, frozenset(name for each in columns.values() for name in each.values()) - kept)


def lengthened(wide: Mapping[str, Column], trajectories: Trajectories, tokens: int) -> dict[str, Column]:
    """A token's rows follow each other in the order of time. Its other columns are the same in each."""
    times = sorted({time for moments in trajectories.columns.values() for time in moments})
    owners, steps = np.divmod(np.arange(tokens * len(times)), len(times))
    new: dict[str, Column] = {
        _TOKEN: Words(owners, tuple(map(str, range(1, tokens + 1)))),
        _TIME: Numbers(np.array(times)[steps], trajectories.unit),
    }
    others = {
        f"given {name}" if column_key(name) in new else name: column.take(owners)
        for name, column in wide.items()
        if name not in trajectories.replaced
    }
    for name, moments in trajectories.columns.items():
        while column_key(name) in map(column_key, [*new, *others]) or has_role(column_key(name)):
            name = f"my {name}"
        any_moment = wide[next(iter(moments.values()))]
        columns = [wide[moments[time]] if time in moments else _unknown_like(any_moment, tokens) for time in times]
        new[name] = joined(columns).take(steps * tokens + owners)
    names = list(others)
    after_times = names.index("end") + 1
    return {name: others[name] for name in names[:after_times]} | new | others


def _unknown_like(column: Column, rows: int) -> Column:
    return Numbers(np.full(rows, np.nan), column.unit) if isinstance(column, Numbers) else Words.unknown(rows)
