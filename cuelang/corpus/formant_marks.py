"""What a person says of formants: values typed into TextGrids, and ceilings given for speakers.

A point that cuelang writes has its value twice, as in `1520 auto(1520)`. While the two agree, nobody has corrected it,
and it is no mark.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cuelang.arrays import Floats
from cuelang.corpus.account import Account
from cuelang.corpus.columns import Column, Numbers, column_key
from cuelang.corpus.ipa import features
from cuelang.corpus.layout.tracks import Track
from cuelang.corpus.model import CEILINGS, VOWEL_REACH, Corpus, FormantMark, Recording
from cuelang.corpus.roles import FORMANTS
from cuelang.corpus.rows import Rows
from cuelang.corpus.tiers import FormatError, Tier, TierRole
from cuelang.wording import some

Phones = Rows | Corpus  # marks are given to their phones while a corpus is read, and also once it has been

_CEILING_COLUMNS = "formant ceiling", "ceiling", "max formant", "maximum formant"
POSSIBLE_HZ = {"F1": (100, 1800), "F2": (350, 4500), "F3": (1000, 5800), "F4": (2000, 7500)}
_AUTO_FORMANT = re.compile(r"auto\((\d{1,5}|\?)\)")
_VALUE = re.compile(r"(\d+(?:[.,]\d*)?) ?(?:hz|hertz)?(?: ok)?")


def formant_marks(track: Track, rows: Rows, own: range, account: Account) -> tuple[FormantMark, ...]:
    """The corrections in one track's tiers `F1` to `F4`. A later file's mark overrides one at the same time."""
    marks = {}
    for role, tier, path in track.marks:
        for time, label in zip(tier.starts, tier.labels, strict=True) if role in FORMANTS else ():
            try:
                if mark := formant_mark(role, time, label, rows, own):
                    marks[role, round(time, 4)] = mark
            except FormatError as error:
                account.warn(path, f"the {role} mark '{label[:30]}' at {time:.3f} s {error}; ignored")
    return tuple(sorted(marks.values()))


def formant_mark(role: TierRole, time: float, label: str, rows: Phones, own: range) -> FormantMark | None:
    """What one point says, unless it is as cuelang wrote it. Raises FormatError if it cannot be used."""
    typed, written = _AUTO_FORMANT.sub("", label).strip().casefold(), _AUTO_FORMANT.search(label)
    if typed.removesuffix("ok").strip() in ("", written and written[1]):
        return None
    hertz, (low, high) = _hertz(typed), POSSIBLE_HZ[role]
    if typed not in ("none", "?") and not low <= hertz <= high:
        raise FormatError(f"is neither 'none' nor a number from {low} to {high} Hz")
    if not _in_vowel(time, rows, own):
        raise FormatError("lies in no vowel")
    return FormantMark(time, FORMANTS.index(role), hertz)


def found_formant(hertz: float) -> str:
    """The label of a value that cuelang found."""
    found = "?" if math.isnan(hertz) else f"{hertz:.0f}"
    return f"{found} auto({found})"


def _hertz(text: str) -> float:
    return float(value[1].replace(",", ".")) if (value := _VALUE.fullmatch(text)) else math.nan


def _in_vowel(time: float, rows: Phones, own: range) -> bool:
    """Sonorants count, and so do labels of no known kind."""
    span = slice(own.start, own.stop)
    first = rows.end[span].searchsorted(time - VOWEL_REACH)
    near = rows.phone.codes[span][first : rows.start[span].searchsorted(time + VOWEL_REACH, "right")]
    kinds = (features(rows.phone.names[code]) if code >= 0 else {"vowel"} for code in near.tolist())
    return any(kind & {"vowel", "sonorant"} for kind in kinds)


def formant_tiers(recording: Recording, times: Floats, values: Floats) -> Iterator[Tier]:
    """A tier for each column of (tokens, formants) `values`, with a person's earlier marks as theirs."""
    for number, role in enumerate(FORMANTS):
        theirs = {mark.time: mark.hertz for mark in recording.formant_marks if mark.formant == number}
        shown = zip(times.tolist(), values[:, number].tolist(), strict=True) if number < values.shape[1] else None
        if not (shown or theirs):
            continue
        points = {time: "none" if math.isnan(hertz) else f"{hertz:g}" for time, hertz in theirs.items()}
        for time, hertz in shown or ():
            if not math.isnan(time) and all(abs(time - other) > 0.001 for other in theirs):
                points[time] = found_formant(hertz)
        yield Tier.of_points(role, points.items())


def with_ceilings(
    recordings: Sequence[Recording], columns: Mapping[str, Column], where: str, account: Account
) -> tuple[Recording, ...]:
    """The recordings with their ceilings, from the `columns` of the tables of speakers and recordings."""
    named = {column_key(name): name for name in columns}
    name = next((named[key] for key in _CEILING_COLUMNS if key in named), None)
    if name is None:
        return tuple(recordings)
    firsts = np.array([each.rows.start if each.rows else 0 for each in recordings])
    column = columns[name].take(firsts)
    if isinstance(column, Numbers):
        scaled = (column.values * (1000 if column.unit == "kHz" else 1)).tolist()
        cells = ["" if math.isnan(value) else f"{value:g}" for value in scaled]
    else:  # one cell of text makes a column of words
        cells = [word or "" for word in column.tolist()]
    given, wrong = [], dict[str, str]()
    for recording, cell in zip(recordings, cells, strict=True):
        if CEILINGS[0] <= (hertz := _hertz(cell.casefold())) <= CEILINGS[1]:
            recording = replace(recording, formant_ceiling=hertz)
        elif cell:
            wrong.setdefault(cell, f"'{cell[:30]}' (for {recording.name})")
        given.append(recording)
    if wrong:
        allowed = f"a number from {CEILINGS[0]} to {CEILINGS[1]} Hz"
        account.warn(where, f"the column '{name}' needs {allowed}; not used: {some(wrong.values(), 3)}")
    return tuple(given)
