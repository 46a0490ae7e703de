"""Corrections: detected bursts and voicing onsets out to TextGrids, and a person's marks back in.

A point that cuelang writes carries its own time and phone, as `auto(0.2413 p)`. While the point is still at that
time, nobody has moved it, and it is no mark. A person confirms it by erasing that label, so one more tier says which
stop each point was written for. Other points go to the stop that they fit best.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.account import Account
from cuelang.corpus.formant_marks import Phones, formant_tiers
from cuelang.corpus.ipa import RELEASED, features, of_class
from cuelang.corpus.layout.tracks import Track
from cuelang.corpus.model import EXCLUDED, NO_BURST, PAUSE, Corpus
from cuelang.corpus.phonesets.sets import not_a_phone
from cuelang.corpus.roles import COPY, WRITTEN
from cuelang.corpus.rows import REASONS, SOURCES, Rows
from cuelang.corpus.textgrids import TiersOf, by_file_name, textgrid_of
from cuelang.corpus.tiers import Tier, TierRole
from cuelang.errors import CorpusError, Notice, file_errors
from cuelang.output.writer import save_files
from cuelang.wording import some

_AUTO = re.compile(r"auto\((-?\d+\.\d{4}) (.{0,40})\)")
WRITTEN_POINT = re.compile(r"(burst|voicing|closure start) (-?\d+\.\d{4})")  # in a label of the tier `as written`
OF_STOPS = (TierRole.BURST, TierRole.VOICING, TierRole.CLOSURE)
_NEGATIVE = re.compile(r"neg|-|[nm]vot|pre-?voic|lead")
_NONE = re.compile(r"no(ne|[-_ ]?burst)?|unreleased")
_BY_HAND = ("burst tier", "voicing tier", NO_BURST)
_UNMOVED = 0.0001  # in seconds
_REACH = 0.1  # in seconds: a mark further than this from every stop belongs to none
_MOVE = 0.3  # in seconds: how far outside its stop a point may be dragged
_AT_THE_JOIN = 0.012  # in seconds: a burst this near the next stop's label is that stop's
_UNLIKELY = 0.03  # in seconds: how much nearer a stop must be to get a mark that seems not to be its own


Owners = dict[tuple[str, str], int]  # the row of the stop that each point was written for, by its role and its time


class Says(Enum):
    NOTHING = auto()  # a point that cuelang wrote, and nobody touched
    TIME = auto()
    NO_BURST = auto()
    EXCLUDE = auto()


class StopMark(NamedTuple):
    burst: float
    voicing: float
    anchor: float  # where to look for its stop
    phone: str | None  # that stop's label, for a point that cuelang wrote
    says: Says


def attach_marks(track: Track, rows: Rows, own: range, is_stop: Mask, closures: Floats, account: Account) -> None:
    """Set the marks of one track's rows, and their `closures`. They override the releases that the labels give."""
    stops = np.flatnonzero(is_stop[own.start : own.stop]) + own.start
    given: dict[tuple[str, int], tuple[float, Path]] = {}  # by role and row
    owners: dict[Path, Owners] = defaultdict(dict)
    for role, tier, path in track.marks:
        if role is TierRole.WRITTEN:
            owners[path] |= owners_in(tier, stops, rows)
        elif role is TierRole.COPY and not _is_copy(tier, rows, own):
            account.warn(path, f"tier '{COPY}' differs from the corpus's own phones, which are the ones used")
        elif role is TierRole.LEFT_OUT:
            rows.skipped[phones_at(tier.starts, rows, own)] = REASONS.index(EXCLUDED)
        if role not in (*OF_STOPS, TierRole.VOT):
            continue
        marks = list(_intervals(tier) if role is TierRole.VOT else points_in(tier))
        if all(mark.says == Says.NOTHING for mark in marks):
            continue
        for mark, row, fault in placed(marks, role, owners[path], stops, rows, own):
            if fault:
                account.warn(path, fault)
            elif row is None or mark.says == Says.NOTHING:
                continue
            elif mark.says == Says.EXCLUDE:
                rows.skipped[row] = REASONS.index(EXCLUDED)
            else:
                _set(rows, closures, row, role, mark)
                time, other = given.get((role, row), (mark.burst, path))
                if other != path and abs(time - mark.burst) > _UNMOVED:
                    account.warn(path, f"some of its {role} marks differ from those of {other}, and override them")
                given[role, row] = mark.burst, path


def placed(
    marks: list[StopMark], role: TierRole, owners: Owners, stops: Ints, rows: Phones, own: range
) -> Iterator[tuple[StopMark, int | None, str]]:
    """One tier's marks, each with the row of its stop, and with a warning if it is not to be used."""
    taken = set()
    written_for = [owners.get((role, f"{mark.anchor:.4f}")) for mark in marks]
    for mark, row in _with_stops(marks, written_for, role, stops, rows, own):
        if mark.says == Says.NOTHING:
            yield mark, row, ""
        elif row is None or not rows.start[row] - _MOVE < mark.burst < rows.end[row] + _MOVE:
            yield mark, row, f"the {role} mark at {mark.burst:.3f} s is too far from its stop; ignored"
        elif mark.says == Says.EXCLUDE:
            yield mark, row, ""
        elif mark.says == Says.NO_BURST and role in (TierRole.VOICING, TierRole.CLOSURE):
            yield mark, row, f"only a burst can be 'none', not the {role} at {mark.burst:.3f} s; ignored"
        elif row in taken:
            yield mark, row, f"two {role} marks for the stop at {rows.start[row]:.3f} s; the nearer is used"
        else:
            taken.add(row)
            yield mark, row, ""


def owners_in(written: Tier, stops: Ints, rows: Phones) -> Owners:
    owners: Owners = {}
    places = rows.end[stops].searchsorted(written.starts).tolist()
    for middle, label, at in zip(written.starts, written.labels, places, strict=True):
        if at < len(stops) and rows.start[stops[at]] <= middle:  # else the phones have been changed since
            owners |= dict.fromkeys(WRITTEN_POINT.findall(label), int(stops[at]))
    return owners


def phones_at(times: Sequence[float], rows: Phones, own: range) -> list[int]:
    """The rows in which these times lie."""
    found = own.start + rows.start[own.start : own.stop].searchsorted(times, "right") - 1
    return [row for row, time in zip(found.tolist(), times, strict=True) if row in own and time <= rows.end[row]]


def found_point(time: float, phone: str) -> str:
    """The label of a point that cuelang found."""
    return f"auto({time:.4f} {phone})"


def remark_in(label: str) -> str:
    """What a person has written at a point, if it has no meaning for cuelang."""
    remark = _AUTO.sub("", label).strip()
    return remark if _says(remark) == Says.TIME else ""


def _says(label: str) -> Says:
    text = label.strip().casefold()
    return Says.EXCLUDE if text == "x" else Says.NO_BURST if _NONE.fullmatch(text) else Says.TIME


def points_in(tier: Tier) -> Iterator[StopMark]:
    for time, label in zip(tier.starts, tier.labels, strict=True):
        says = _says(_AUTO.sub("", label))
        if not (written := _AUTO.search(label)):
            yield StopMark(time, time, time, None, says)
        else:
            untouched = says == Says.TIME and abs(float(written[1]) - time) < _UNMOVED
            yield StopMark(time, time, float(written[1]), written[2], Says.NOTHING if untouched else says)


def _intervals(tier: Tier) -> Iterator[StopMark]:
    """From the burst to the voicing, or the other way for a lead: one labelled so, or followed at once by `pos`."""
    labels = [label.strip().casefold() for label in tier.labels]
    for at, (start, end) in enumerate(zip(tier.starts, tier.ends or (), strict=True)):
        follows_lead = labels[at] == "pos" and at > 0 and labels[at - 1] and _touches(tier, at)
        if labels[at] and not follows_lead:
            is_lead = _NEGATIVE.match(labels[at]) or (labels[at + 1 : at + 2] == ["pos"] and _touches(tier, at + 1))
            burst, voicing = (end, start) if is_lead else (start, end)
            yield StopMark(burst, voicing, (start + end) / 2, None, _says(labels[at]))


def _touches(tier: Tier, at: int) -> bool:
    return tier.ends is not None and tier.ends[at - 1] == tier.starts[at]


def _with_stops(
    marks: list[StopMark], written_for: list[int | None], role: TierRole, stops: Ints, rows: Phones, own: range
) -> Iterator[tuple[StopMark, int | None]]:
    """Each mark with its stop's row, the surest first. One between two stops goes to the one that has none."""
    places = rows.start[stops].searchsorted([mark.anchor for mark in marks]).tolist()
    choices = []
    for mark, at, owner in zip(marks, places, written_for, strict=True):
        near = stops[max(at - 2, 0) : at + 2].tolist()
        choices.append(_choices(mark, role, near, rows, own) if owner is None else {owner: -np.inf})
    taken: set[int | None] = set()
    for mark, costs in sorted(zip(marks, choices, strict=True), key=lambda pair: min(pair[1].values(), default=0)):
        row = min(costs, key=lambda row: costs[row] + _UNLIKELY * (row in taken), default=None)
        taken.add(row)
        yield mark, row


def _choices(mark: StopMark, role: TierRole, near: list[int], rows: Phones, own: range) -> dict[int, float]:
    """The stops that a mark may belong to, and how badly it fits each, in seconds."""
    costs = {}
    for row in near:
        early, late, unlikely = rows.start[row] - mark.anchor, mark.anchor - rows.end[row], False
        following = _phone(rows, row + 1) if row + 1 in own else PAUSE
        if role is TierRole.BURST and features(following) & {"stop", "affricate"}:
            unlikely = late > -_AT_THE_JOIN
        elif role is TierRole.VOICING:
            # Voicing sets in well after a stop's label, or in the pause before it, but not in an obstruent.
            late /= 3
            if row == own.start or (_phone(rows, row - 1) == PAUSE and mark.anchor >= rows.start[row - 1] - _UNMOVED):
                early /= 3
            is_shut = following == PAUSE or bool(features(following) & {"stop", "affricate", "fricative"})
            unlikely = late > -_AT_THE_JOIN and (is_shut or mark.anchor > rows.end[row + 1])
        if (distance := max(early, late)) <= _REACH:
            is_named = rows.label.names[rows.label.codes[row]] == mark.phone
            costs[row] = distance + _UNLIKELY * unlikely - is_named
    return costs


def _phone(rows: Phones, row: int) -> str:
    return rows.phone.names[code] if (code := rows.phone.codes[row]) >= 0 else ""


def _set(rows: Rows, closures: Floats, row: int, role: TierRole, mark: StopMark) -> None:
    if role is TierRole.CLOSURE:
        closures[row] = mark.burst
        return
    if mark.says == Says.NO_BURST:
        rows.burst[row], rows.source[row] = np.nan, SOURCES.index(NO_BURST)
        return
    if role is not TierRole.VOICING:
        rows.burst[row] = mark.burst
    if role is not TierRole.BURST:
        rows.voicing[row] = mark.voicing
    if role is not TierRole.VOICING or rows.source[row] < 0:
        rows.source[row] = SOURCES.index(f"{role} tier")


def _is_copy(tier: Tier, rows: Rows, own: range) -> bool:
    labels = [rows.label.names[code] for code in rows.label.codes[own.start : own.stop].tolist()]
    original = list(zip(labels, rows.end[own.start : own.stop], strict=True))
    copy = list(zip(tier.labels, tier.ends or (), strict=True))
    # Pauses are left out, since a short one may have been joined to a closure.
    original, copy = ([each for each in side if not not_a_phone(each[0])] for side in (original, copy))
    return len(original) == len(copy) and all(
        a[0] == b[0] and abs(a[1] - b[1]) < 0.002 for a, b in zip(original, copy, strict=True)
    )


def holds_marks(folder: Path) -> bool:
    """Whether `write_marks` has written to this folder, so that a person may have corrected it since."""
    # Praat may have saved a file as UTF-16, which puts a zero beside each of these letters.
    with file_errors(folder, "read"):
        return any(COPY.encode() in path.read_bytes().replace(b"\0", b"") for path in folder.rglob("*.TextGrid"))


def write_marks(
    folder: Path, corpus: Corpus, rows: Ints, burst_s: Floats, voicing_s: Floats, formants: Floats | None = None
) -> list[Notice]:
    """Write `folder/RECORDING.TextGrid` for each recording that has one of `rows`. Edited ones are left.

    `formants` has, for each row, the time of its vowel's middle and then F1, F2 and F3 there.
    """
    if not corpus.recordings:
        raise CorpusError("a token table has no recordings to write TextGrids for")
    tiers = tiers_to_correct(corpus, rows, burst_s, voicing_s, formants)
    is_token = np.zeros(len(corpus), bool)
    is_token[rows] = True
    corrected = corpus.mark_source.among(_BY_HAND) | corpus.skipped.among([EXCLUDED])
    for times in marks_by_hand(corpus, np.arange(len(corpus))).values():
        corrected |= ~np.isnan(times)
    texts, users = {}, set()
    for name, recordings in by_file_name(corpus).items():
        spans = [slice(recording.rows.start, recording.rows.stop) for recording in recordings]
        if any(is_token[span].any() for span in spans):
            texts[name] = textgrid_of(corpus, recordings, tiers)
            if any(corrected[span].any() for span in spans) or any(each.formant_marks for each in recordings):
                users.add(name)  # it may become the only copy of an earlier round's corrections
    left = save_files(folder, texts, leave_edited=True, users=users)
    alignments = {Path(file.path).resolve() for file in corpus.files if left and file.detail == "labels"}
    if own := [notice.path for notice in left if Path(notice.path).resolve() in alignments]:
        # The usual notice says to delete the file, and this may be the only copy of the phones.
        return [
            Notice(
                some(own, 1),
                "holds the corpus's own phone labels, so it will not be overwritten; give --textgrids a new folder",
            )
        ]
    return [Notice(some([notice.path for notice in left], 1), left[0].message)] if left else []


def tiers_to_correct(
    corpus: Corpus, rows: Ints, burst_s: Floats, voicing_s: Floats, formants: Floats | None
) -> TiersOf:
    times = {role: np.full(len(corpus), np.nan) for role in ("burst", "voicing")}
    times["burst"][rows], times["voicing"][rows] = burst_s, voicing_s
    vowels = np.full((len(corpus), 4), np.nan)
    vowels[rows] = np.nan if formants is None else formants
    by_first_row = {recording.rows.start: recording for recording in corpus.recordings if recording.rows}

    def tiers(own: Ints) -> Iterator[Tier]:
        yield from _tiers(corpus, own, times)
        if formants is not None and len(own):
            yield from formant_tiers(by_first_row[own[0]], vowels[own, 0], vowels[own, 1:])

    return tiers


def marks_by_hand(corpus: Corpus, rows: Ints) -> dict[TierRole, Floats]:
    """The times that a person has marked, and NaN for the others. Those that the phones' labels give do not count."""
    source, start, voicing = corpus.mark_source.take(rows), corpus.start[rows], corpus.voicing_mark[rows]
    closure = start if corpus.closure_mark is None else corpus.closure_mark[rows]
    # Where the labels give a stop's release, they also give its voicing, at one of their edges.
    overrides_label = source.among(["release"]) & (voicing != start) & (voicing != corpus.end[rows])
    return {
        TierRole.BURST: np.where(source.among(_BY_HAND), corpus.burst_mark[rows], np.nan),
        TierRole.VOICING: np.where(source.among(_BY_HAND) | overrides_label, voicing, np.nan),
        TierRole.CLOSURE: np.where(closure == start, np.nan, closure),
    }


def _tiers(corpus: Corpus, rows: Ints, times: dict[str, Floats]) -> Iterator[Tier]:
    labels = [label or "" for label in corpus.label.take(rows).tolist()]
    # What a person did in an earlier round is written as theirs, so that the new folder can replace the old.
    excluded = corpus.skipped.take(rows).among([EXCLUDED])
    is_stop = of_class(corpus.phone.take(rows), *RELEASED)
    without = corpus.mark_source.take(rows).among([NO_BURST])
    middles = (corpus.start[rows] + corpus.end[rows]) / 2
    written: dict[float, list[str]] = defaultdict(list)  # by the middle of the stop
    for role, marked in marks_by_hand(corpus, rows).items():
        found = marked if role is TierRole.CLOSURE else times[role][rows]
        points = {}  # Praat keeps one point at a time
        for at in np.flatnonzero(~np.isnan(found)).tolist():
            time = float(found[at])
            points[time] = "" if abs(marked[at] - time) < _UNMOVED else found_point(time, labels[at])
            written[float(middles[at])].append(f"{role} {time:.4f}")
        if role is TierRole.BURST:
            points |= dict.fromkeys(middles[without].tolist(), "none")
            points |= dict.fromkeys(middles[excluded & is_stop].tolist(), "x")
        if points or role is not TierRole.CLOSURE:
            yield Tier.of_points(role, points.items())
    if others := middles[excluded & ~is_stop].tolist():
        yield Tier.of_points(TierRole.LEFT_OUT, ((middle, "x") for middle in others))
    yield Tier.of_points(WRITTEN, ((middle, ", ".join(points)) for middle, points in written.items()))
