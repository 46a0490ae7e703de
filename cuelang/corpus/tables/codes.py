"""Tables of codes: rows with a recording and a time, whose other columns join the phones beside the audio."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain
from pathlib import Path

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.account import Account
from cuelang.corpus.columns import Column, Numbers, Words, column_key
from cuelang.corpus.layout.names import NameIndex, loose_key
from cuelang.corpus.model import PAUSE, Corpus, Recording
from cuelang.corpus.tables import synonyms
from cuelang.corpus.tables.cells import same_case, typed_columns
from cuelang.corpus.tables.headers import role_of, split_unit
from cuelang.corpus.tables.sheets import Sheet, as_text, read_sheet
from cuelang.corpus.tiers import FormatError
from cuelang.errors import CorpusError
from cuelang.output.writer import Kind, is_untouched
from cuelang.wording import counted, some

# Which phones the rows of a table are about, by their recording and their time.

_ROUNDING = 0.0051  # in seconds: a spreadsheet may keep only two decimals of a start


class Lost(StrEnum):
    """Why a row is about no phone."""

    NO_RECORDING = "no recording has that name"
    SEVERAL_RECORDINGS = "several recordings have that name; put its folder before it"
    NO_TIME = "no time is given"
    NO_PHONE = "no phone is at that time, which counts in seconds unless the header says ms"
    OTHER_LABEL = "the phone at that time has another label"
    TWO_SPEAKERS = "two people speak at that time; say who in a column 'speaker'"


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """What a table says of each of its rows. Times are in seconds, and NaN where it gives none."""

    recording: Words
    speaker: Words
    label: Words
    time: Floats
    start: Floats
    end: Floats


@dataclass(frozen=True, eq=False)
class Placed:
    rows: Ints  # of the table; one that spans several phones is here for each
    phones: Ints  # the corpus's row for each of those
    lost: dict[Lost, list[int]]  # the table's other rows


def place(table: Whereabouts, corpus: Corpus, wanted: Ints) -> Placed:
    """Find the phones of the table's `wanted` rows."""
    index = NameIndex((at, each.name, each.audio.parent.parts) for at, each in enumerate(corpus.recordings))
    meant = index.recordings_of(table.recording.names)
    names, speakers, labels = table.recording.tolist(), table.speaker.tolist(), table.label.tolist()
    is_speech = ~corpus.phone.among([PAUSE])
    rows: list[int] = []
    phones: list[int] = []
    lost = defaultdict(list)
    for row in wanted.tolist():
        name, speaker = names[row], speakers[row]
        recordings = [corpus.recordings[at] for at in meant[name]] if name else []
        if len(recordings) > 1 and speaker:
            recordings = [each for each in recordings if _is_by(corpus, each, speaker)] or recordings
        times = table.time[row], table.start[row], table.end[row]
        found = _phones_of_row(corpus, is_speech, recordings, times, labels[row])
        if isinstance(found, Lost):
            lost[found].append(row)
        else:
            rows += [row] * len(found)
            phones += found
    return Placed(np.array(rows, int), np.array(phones, int), dict(lost))


def _phones_of_row(
    corpus: Corpus, is_speech: Mask, recordings: list[Recording], times: tuple[float, float, float], label: str | None
) -> list[int] | Lost:
    """There may be several `recordings` of one audio file, one for each speaker of a conversation."""
    time, start, end = times
    if not recordings:
        return Lost.NO_RECORDING
    if len({recording.audio for recording in recordings}) > 1:
        return Lost.SEVERAL_RECORDINGS
    if np.isnan(time) and np.isnan(start):
        return Lost.NO_TIME
    spoken = [
        [phone for phone in _phones_at(corpus, each, time, start, end) if is_speech[phone]] for each in recordings
    ]
    if not any(spoken):
        return Lost.NO_PHONE
    labelled = ([phone for phone in phones if _may_have_label(corpus, phone, label)] for phones in spoken)
    fitting = [phones for phones in labelled if phones]
    if not fitting:
        return Lost.OTHER_LABEL
    return Lost.TWO_SPEAKERS if len(fitting) > 1 else fitting[0]


def _is_by(corpus: Corpus, recording: Recording, speaker: str) -> bool:
    own = corpus.speaker.at(recording.rows.start)
    return own is not None and loose_key(own) == loose_key(speaker)


def _may_have_label(corpus: Corpus, phone: int, label: str | None) -> bool:
    """A label that the corpus never uses, perhaps garbled by a spreadsheet, rules nothing out."""
    if label not in corpus.label.names and label not in corpus.phone.names:
        return True
    return label in (corpus.label.at(phone), corpus.phone.at(phone))


def _phones_at(corpus: Corpus, recording: Recording, time: float, start: float, end: float) -> list[int]:
    """The phones whose middle lies from `start` to `end`, or else the one at the time that is given."""
    first, stop = recording.rows.start, recording.rows.stop
    starts, ends = corpus.start[first:stop], corpus.end[first:stop]
    if np.isnan(time) and np.isnan(end):
        time = start + _ROUNDING
    elif np.isnan(time):
        low, high = ((starts + ends) / 2).searchsorted([start, end])
        if low < high:
            return list(range(first + low, first + high))
        time = (start + end) / 2
    at = int(starts.searchsorted(time, "right")) - 1
    return [first + at] if at >= 0 and time < ends[at] else []


# Tables of codes: rows with a recording and a time, whose other columns join the phones beside the audio.

DRAW = "draw"  # the column of a sample that numbers its tokens in the order of their drawing
_ROLES = {"recording": synonyms.RECORDING.every, "speaker": synonyms.SPEAKER.every}
_TIMES = {
    "time": synonyms.TIME.every,
    "start": (*synonyms.START.every, synonyms.START_OF_A_CODE),
    "end": (*synonyms.END.every, synonyms.END_OF_A_CODE),
}
# What `cuelang measure` writes of each token, and the corpus knows already.
_KNOWN = ("label", "phone", "previous phone", "next phone", "word", "word position", "stress", "corpus", "class")
_ONLY_IN_OUR_TABLES = ("burst source", *synonyms.ABOUT_MEASURING, DRAW)
_FEATURES = ("place", "voicing")
_MOST_CODES = 20  # different whole numbers in a column: a round number, beyond which they are measurements
_KINDS_OF_TABLE = (
    "a table given with audio needs the columns 'recording' and 'time' if it codes tokens, "
    "or the file name 'speakers' if it describes speakers"
)
# A code cannot have one of these names.
RESERVED = (*_KNOWN, *_ONLY_IN_OUR_TABLES, *_FEATURES, *chain(*_ROLES.values(), *_TIMES.values()))


@dataclass(frozen=True, eq=False)
class Codes:
    path: Path
    columns: dict[str, Column]  # with an entry for each row of the table
    lines: Ints  # each row's number as a spreadsheet shows it
    placed: Placed  # the rows that have a code
    warnings: list[str]
    is_copy: bool  # a table of measurements, which repeats the columns that the corpus had at the time

    def of_phones(self, name: str) -> tuple[Ints, Ints]:
        """The rows that have a value in one column, and their phones."""
        filled = self.columns[name].known[self.placed.rows]
        return self.placed.rows[filled], self.placed.phones[filled]


def lists_tokens(sheet: Sheet) -> bool:
    """Whether a table called `recordings` has several timed rows for one recording, and so is about tokens."""
    timed = role_of([split_unit(header)[0] for header in sheet.columns], _TIMES)
    return bool(timed) and (len(sheet.roles["recording"].names) < len(sheet.lines) or DRAW in sheet.columns)


def read_codes(path: Path, corpus: Corpus, given: bool = False) -> Codes:
    """Raises FormatError if it is no such table. One that was `given` by name may also bring measurements."""
    sheet = read_sheet(path, _ROLES)
    if "recording" not in sheet.roles:
        raise FormatError(f"no column is called 'recording'; it has {some(sheet.columns, 8)}")
    columns, warnings = typed_columns(sheet)
    times = _take_times(columns)
    if "time" not in times and "start" not in times:
        raise FormatError(f"no column is called 'time' or 'start'; it has {some(sheet.columns, 8)}")
    seconds = {role: _seconds(name, column) for role, (name, column) in times.items()}
    keys = {column_key(name): name for name in columns}
    is_ours = not keys.keys().isdisjoint(_ONLY_IN_OUR_TABLES)
    if is_ours and "start" in seconds:  # a column `time` or `t` was added to it
        seconds.pop("time", None)

    # In other people's tables, a column `label` or `phone` may be the code itself.
    spellings = {*corpus.label.names, *corpus.phone.names}
    labels = [keys[key] for key in ("label", "phone") if key in keys]
    labels = [name for name in labels if is_ours or set(as_text(columns[name]).names) <= spellings]
    left_out = {*labels, *_without_codes(columns, corpus, is_ours, given)}
    columns = {name: column for name, column in columns.items() if name not in left_out and column.known.any()}

    size = len(sheet.lines)
    has_a_code = np.zeros(size, bool)
    for column in columns.values():
        has_a_code |= column.known
    no_time = np.full(size, np.nan)
    whereabouts = Whereabouts(
        recording=sheet.roles["recording"],
        speaker=sheet.roles.get("speaker", Words.unknown(size)),
        label=as_text(sheet.columns[labels[0]]) if labels else Words.unknown(size),
        time=seconds.get("time", no_time),
        start=seconds.get("start", no_time),
        end=seconds.get("end", no_time),
    )
    placed = place(whereabouts, corpus, np.flatnonzero(has_a_code))
    warnings += [_left_out(sheet, rows, int(has_a_code.sum()), reason) for reason, rows in placed.lost.items()]
    return Codes(path, columns, sheet.lines, placed, warnings, is_copy=is_ours and DRAW not in keys)


def _take_times(columns: dict[str, Column]) -> dict[str, tuple[str, Column]]:
    """Remove the columns of times, and return each with its name, by its role."""
    bare_names = {name: split_unit(name)[0] for name in columns}
    roles = role_of(list(bare_names.values()), _TIMES)
    names = {roles[bare]: name for name, bare in bare_names.items() if bare in roles}
    return {role: (name, columns.pop(name)) for role, name in names.items()}


def _without_codes(columns: Mapping[str, Column], corpus: Corpus, is_ours: bool, given: bool) -> list[str]:
    """The columns that repeat what the corpus knows, or hold measurements that are not to join it."""
    keys = [column_key(name) for name in columns]
    known: Collection[str]
    may_be_measured = list(columns)
    if is_ours:
        known = (*_KNOWN, *_ONLY_IN_OUR_TABLES)
        if DRAW in keys:  # in a sample, the user's columns stand before and after those that cuelang filled
            first = keys.index("burst") if "burst" in keys else 0
            may_be_measured = may_be_measured[first : keys.index("corpus") if "corpus" in keys else None]
    elif given:
        known, may_be_measured = {"word"} & corpus.context.keys(), []
    else:  # a table that happens to lie in the folder must not change what `place` means
        known = (*_KNOWN, *_FEATURES)
    measured = [name for name in may_be_measured if _is_measurement(columns[name])]
    return [name for name in columns if column_key(name) in known or name in measured]


def _left_out(sheet: Sheet, rows: list[int], coded: int, reason: Lost) -> str:
    lines = some(map(str, sheet.lines[rows].tolist()))
    recording = (sheet.roles["recording"].at(rows[0]) or "")[:60]
    where = f"rows {lines} ('{recording}', ...)" if len(rows) > 1 else f"row {lines} ('{recording}')"
    return f"{len(rows):,} of {counted(coded, 'coded row')} left out, {where}: {reason}"


def _is_measurement(column: Column) -> bool:
    if isinstance(column, Words):
        return False
    return bool(column.unit or (column.values % 1 > 0).any() or len(np.unique(column.values)) > _MOST_CODES)


def _seconds(name: str, column: Column) -> Floats:
    if isinstance(column, Words) or column.unit not in ("", "s", "ms"):
        example = f", such as '{column.names[0][:30]}'" if isinstance(column, Words) and column.names else ""
        raise FormatError(f"column '{name}' holds something other than seconds{example}; write times as in 83.25")
    return column.values / (1000 if column.unit == "ms" else 1)


def with_codes(corpus: Corpus, paths: Sequence[Path], given: Collection[Path], account: Account) -> Corpus:
    """The corpus with the columns of these tables. One that was not `given` by name may be about anything."""
    tables = []
    for path in paths:
        try:
            if path not in given and is_untouched(path, Kind.MEASUREMENTS):
                account.skip(path, "results that cuelang wrote")
                continue
            codes = read_codes(path, corpus, path in given)
        except FormatError as error:
            if path in given:
                raise CorpusError(f"{error}\n  {_KINDS_OF_TABLE}", path) from error
            account.skip(path, f"no table of speakers, recordings or codes: {error}")
            continue
        if len(codes.placed.rows):
            tables.append(codes)
            account.skip(path, "a table that adds no column")  # until `_joined` finds that it does
            account.warn(path, *codes.warnings)
        elif path in given and codes.placed.lost:
            raise CorpusError("\n  ".join(["none of its rows is about a phone of this corpus", *codes.warnings]), path)
        elif path in given:
            account.reject(path, "no code is filled in yet")
        else:
            account.skip(path, "a table with no code for any phone")
    return replace(corpus, columns=_joined(corpus, tables, given, account)) if tables else corpus


def _joined(corpus: Corpus, tables: Sequence[Codes], given: Collection[Path], account: Account) -> Mapping[str, Column]:
    """The corpus's columns with the tables'. Codes may add to a tier's column, but not to one about speakers."""
    columns, from_tiers = dict(corpus.columns), {tier.column for tier in account.tiers()}
    existing = {column_key(name): name for name in columns}
    givers: dict[str, list[tuple[Codes, str]]] = {}
    for codes in tables:
        for name in codes.columns:
            earlier = existing.get(column_key(name))
            if earlier and codes.is_copy:
                continue
            if not earlier or earlier in from_tiers:
                givers.setdefault(column_key(name), []).append((codes, name))
            elif codes.path in given:
                account.warn(
                    codes.path,
                    f"`{name}` is not used, because the table of speakers or recordings has a column of that name",
                )
    for key, own in givers.items():
        name = existing.get(key, own[0][1])
        columns[name] = _merged(corpus, name, own, account)
        for codes, _ in own:
            account.use(codes.path, f"table of codes, for {counted(len(np.unique(codes.placed.phones)), 'phone')}")
            for _recording in corpus.recording.take(codes.placed.phones).counts():
                account.note_tier(codes.path.name, f"the column `{name}`", name)
    return columns


def _merged(corpus: Corpus, name: str, givers: Sequence[tuple[Codes, str]], account: Account) -> Column:
    """One column from a tier of that name and from tables. A phone on which they disagree is unknown."""
    parts: list[Column] = []
    phones: list[Ints] = []
    sources: list[tuple[Path | None, int]] = []  # each value's table and line; a tier has neither
    if name in corpus.columns:
        phones.append(np.flatnonzero(corpus.columns[name].known))
        parts.append(corpus.columns[name].take(phones[0]))
        sources += [(None, 0)] * len(phones[0])
    for codes, header in givers:
        rows, own = codes.of_phones(header)
        phones.append(own)
        parts.append(codes.columns[header].take(rows))
        sources += [(codes.path, line) for line in codes.lines[rows].tolist()]
    # As in one table, `Flap` among `flap` is the same word.
    texts = same_case(Words.of(text for part in parts for text in as_text(part).tolist()))
    # A phone's values agree if the lowest of their codes is also the highest.
    phone = np.concatenate(phones)
    lowest, highest = np.full(len(corpus), len(texts.names)), np.full(len(corpus), -1)
    np.minimum.at(lowest, phone, texts.codes)
    np.maximum.at(highest, phone, texts.codes)
    if len(disputed := np.flatnonzero(lowest < highest)):
        entries = np.flatnonzero(phone == disputed[0]).tolist()
        path = sources[entries[-1]][0] or givers[0][0].path
        said = (f"'{texts.names[texts.codes[at]][:30]}' in {_source(*sources[at], path)}" for at in entries)
        first = f"{corpus.recording.at(disputed[0])} at {corpus.start[disputed[0]]:.3f} s"
        count = counted(len(disputed), "phone")
        account.warn(path, f"`{name}` is left unknown for {count} whose codes disagree; {first} has {some(said)}")
    merged = Words(np.where(lowest == highest, highest, -1), texts.names)
    units = [part.unit for part in parts if isinstance(part, Numbers)]
    if len(units) < len(parts) or len(set(units)) > 1:
        return merged
    return Numbers(np.array([*map(float, merged.names), np.nan])[merged.codes], units[0])


def _source(path: Path | None, line: int, warned_of: Path) -> str:
    """Where a value stands, in a warning about the table `warned_of`."""
    if path is None:
        return "a tier"
    return f"row {line}" if path == warned_of else f"row {line} of {path}"
