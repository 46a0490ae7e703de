"""Token tables as corpora: a row for each token, with the user's own measurements and no audio."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from cuelang.arrays import Floats
from cuelang.corpus.account import Account
from cuelang.corpus.columns import Column, Numbers, Words, column_key
from cuelang.corpus.ipa import vowel_name
from cuelang.corpus.model import Corpus
from cuelang.corpus.phonesets.choose import choose_sets, phone_share, refuse_unread
from cuelang.corpus.phonesets.sets import ALIASES, SETS, PhoneSet, is_vowel_name
from cuelang.corpus.tables import synonyms
from cuelang.corpus.tables.cells import same_case, typed_columns, with_usual_unit, without_voicesauce_zeros
from cuelang.corpus.tables.headers import MISSING, role_of
from cuelang.corpus.tables.metadata import one_spelling_each, seat
from cuelang.corpus.tables.notes import take_notes
from cuelang.corpus.tables.repeats import distinct_rows, frame_owners, over_frames
from cuelang.corpus.tables.sheets import Sheet, as_text, read_sheet, stack
from cuelang.corpus.tiers import FormatError
from cuelang.errors import CorpusError
from cuelang.wording import some

# A token table's columns of phones, in IPA.

_VOWEL_NAMES = SETS["vowel-names"]
_NO_LABEL = MISSING | {".", "-"}
_MOST_SHOWN = 20_000  # labels of one column, to choose the phone set by: a round number that keeps it quick
# ARPAbet tells these from their stressed partners only by the stress digit: `AH0` and `ER0`.
_UNSTRESSED = {"ɐ": "ə", "ɝ": "ɚ"}


def columns_in_ipa(
    labelled: Mapping[str, Words], headers: Mapping[str, str], phones: str | None
) -> tuple[dict[str, Words], str]:
    """Each column in IPA, by its role, and the name of the phone set. `phones` is the set that the user stated.

    CorpusError asks the user which set it is.
    """
    parts = {
        role: words.renamed(None if name in _NO_LABEL else name for name in words.names)
        for role, words in labelled.items()
    }
    sets = {}
    if phones and ALIASES.get(phones.casefold(), phones.casefold()) == _VOWEL_NAMES.name:
        sets = {role: _VOWEL_NAMES for role in parts if role == "phone" or _is_of_vowels(headers[role])}
        phones = None  # the consonants beside the vowels still have a set of their own
    elif not phones:
        sets = {role: _VOWEL_NAMES for role, part in parts.items() if _is_of_vowels(headers[role]) and _are_names(part)}
    parts |= {role: same_case(parts[role]) for role in sets}
    sets |= _chosen({role: part for role, part in parts.items() if role not in sets}, phones)
    if "phone" in parts and not phones:
        counts = parts["phone"].counts()
        names_trials = column_key(headers["phone"]) == "label" and not _are_mostly_phones(counts)
        if not names_trials:
            refuse_unread(sets["phone"], counts)
    read = {role: part.renamed(map(sets[role].ipa_of, part.names)) for role, part in parts.items()}
    return read, next((sets[role].name for role in parts), "")


def _are_mostly_phones(counts: Mapping[str, int]) -> bool:
    return phone_share(counts, fewest=1) >= 0.5


def _is_of_vowels(header: str) -> bool:
    return "vowel" in column_key(header).split()


def _are_names(vowels: Words) -> bool:
    """Whether a column calls its vowels by words or numbers, as `heed` or `3`, which SAMPA would read as a phone."""
    counts = vowels.counts()
    return all(map(str.isdigit, counts)) or not _are_mostly_phones(counts)


def _chosen(parts: Mapping[str, Words], phones: str | None) -> dict[str, PhoneSet]:
    if not parts:
        return {}
    # Only the labels' shares matter for the choice, so a long table is shown to it in proportion.
    step = 1 + max(len(part.codes) for part in parts.values()) // _MOST_SHOWN
    shown = [[name for name, n in part.counts().items() for _ in range(0, n, step)] for part in parts.values()]
    sets = choose_sets(Words.of(chain(*shown)), list(map(Words.of, shown)), phones, in_order=False)
    return dict(zip(parts, sets, strict=True))


def holds_lexical_sets(column: Column) -> bool:
    return isinstance(column, Words) and _is_most(column.among(filter(is_vowel_name, column.names)).sum(), column)


def is_read_as_phones(written: Words, phones: Words) -> bool:
    """Whether most of a column's labels became phones in IPA, rather than names of vowels or nothing."""
    return _is_most(phones.among(phone for phone in phones.names if not vowel_name(phone)).sum(), written)


def _is_most(count: int, column: Words) -> bool:
    return bool(count > 0 and count >= column.known.sum() / 2)


def with_stress(phones: Words, phone_set: str, columns: Mapping[str, Column]) -> Words:
    """FAVE moves ARPAbet's stress digit to the column `stress`, so its `AH` is also schwa."""
    stress = next((column for name, column in columns.items() if column_key(name) == "stress"), None)
    if stress is None or phone_set not in ("arpabet", "labov"):
        return phones
    digits = as_text(stress)
    is_unstressed = digits.among(name for name in digits.names if name.casefold() in ("0", "unstressed"))
    # Each phone is listed a second time, as it is without stress.
    names = (*phones.names, *(_UNSTRESSED.get(name, name) for name in phones.names))
    codes = np.where(is_unstressed & phones.known, phones.codes + len(phones.names), phones.codes)
    return Words(codes, names).without_unused()


# Token tables as corpora: a row for each token, with the user's own measurements and no audio.

_SYNONYMS = {
    "speaker": synonyms.SPEAKER,
    "recording": synonyms.RECORDING,
    "word": synonyms.WORD,
    "label": synonyms.Synonyms(("label",)),
    "phone": synonyms.PHONE,
    "previous": synonyms.PREVIOUS_PHONE,
    "next": synonyms.NEXT_PHONE,
    "source": synonyms.Synonyms(("burst source",)),
    "seat": synonyms.SEAT,
    "name": synonyms.Synonyms((), ("name",)),  # the speaker's, but only in FAVE's tables
}
_ROLES = {role: names.usual for role, names in _SYNONYMS.items()}
_OTHER_NAMES = {role: names.other for role, names in _SYNONYMS.items()}
_SPANS = {
    "start": (*synonyms.START.every, synonyms.START_OF_A_TOKEN),
    "end": (*synonyms.END.every, synonyms.END_OF_A_TOKEN),
}
_ROWS_SAMPLED = 10_000  # whose lengths show the unit of their times
_NEW_FAVE_VIEWS = ("points", "tracks", "param", "logparam")  # how the names of its tables end
_LONGEST_HEADER = 10_000  # in bytes
_OFFSETS = {"previous": -1, "next": 1}
_FURTHER = re.compile(r"phone (?P<count>[1-9]\d*) (?P<side>before|after)|phone ?\[(?P<index>[-+]?[1-9]\d*)\]")


def has_role(key: str) -> bool:
    """Whether a column of that name would be taken to say who, what or when a row is."""
    return any(key in names for roles in (_ROLES, _OTHER_NAMES, _SPANS) for names in roles.values())


def read_token_tables(paths: Sequence[Path], phones: str | None, account: Account) -> Corpus:
    sheet, columns = _read_all(paths, account)
    roles, headers = _roles(sheet, columns)
    where = some([str(path) for path in paths if account.is_used(path)])
    if "speaker" in roles:
        roles["speaker"] = one_spelling_each(roles["speaker"], where, account)
    columns, zeros = _with_conventions(columns)
    roles, columns, notes = _one_row_a_token(roles, columns)
    account.warn(where, *zeros, *notes)

    count = _length(roles, columns)
    table_notes, damage = take_notes(columns, count)
    account.warn(where, *damage)
    start, end = _span(columns, count)
    for key in ("start", "end"):  # as cuelang writes them, these are no columns for cues
        _take_time(columns, key, count)
    unknown = Words.unknown(count)
    offsets = _OFFSETS | _further_phones(columns)
    for name in offsets.keys() - _OFFSETS.keys():
        roles[name], headers[name] = as_text(columns.pop(name)), name
    labelled = {role: roles[role] for role in ("phone", *offsets) if role in roles}
    labels = labelled.get("phone", unknown)
    if "seat" in roles and not phones and _are_labovs(labels):
        phones = "labov"
    try:
        in_ipa, phone_set = columns_in_ipa(labelled, headers, phones)
    except CorpusError as error:
        raise CorpusError(error.cause, error.path or (None if phones else where)) from error
    if "phone" in in_ipa:
        in_ipa["phone"] = with_stress(in_ipa["phone"], phone_set, columns)
    for role, words in labelled.items():
        # Lexical sets in `vowel`, or trial names in `label`, stay within reach as plain words.
        if not is_read_as_phones(words, in_ipa[role]) or "phone" not in labelled:
            columns.setdefault(headers[role], words)
    context = {}
    if word := roles.get("word"):  # "nan" is a word
        context["word"] = word.renamed(None if name in MISSING - {"nan"} else name for name in word.names)
    return Corpus(
        recordings=(),
        recording=roles.get("recording", unknown),
        speaker=roles.get("speaker", unknown),
        label=roles.get("label", labels),
        phone=in_ipa.get("phone", unknown),
        start=start,
        end=end,
        burst_mark=_take_time(columns, "burst", count),
        voicing_mark=_take_time(columns, "voicing", count),
        mark_source=roles.get("source", unknown),
        skipped=unknown,
        context=context,
        columns=columns,
        neighbours={offset: in_ipa[role] for role, offset in offsets.items() if role in in_ipa},
        notices=(),
        phone_set=phone_set,
        table_notes=table_notes,
    )


def _read_all(paths: Sequence[Path], account: Account) -> tuple[Sheet, dict[str, Column]]:
    """The tables that can be read, as one, and its typed columns."""
    sheets = []
    for path in _without_other_views(paths, account):
        try:
            sheet = read_sheet(path, _ROLES)
            if not len(sheet.lines):
                raise FormatError("the table has a header but no rows")
            if {"param", "speaker_num", "F1"} <= sheet.columns.keys():
                raise FormatError("its rows are new-fave's DCT coefficients, not tokens; give the points or the tracks")
            columns, warnings = typed_columns(sheet)
        except FormatError as error:
            account.reject(path, str(error))
            continue
        sheets.append(sheet)
        account.warn(path, *warnings)
        account.use(path, "token table")
    if not sheets:
        raise CorpusError("\n".join(f"{notice.path}: {notice.message}" for notice in account.notices()))
    sheet = stack(sheets)
    if len(sheets) > 1:
        columns, _ = typed_columns(sheet)
    return sheet, columns


def _roles(sheet: Sheet, columns: dict[str, Column]) -> tuple[dict[str, Words], dict[str, str]]:
    """The columns that say who or what a row is, and their headers. `vowel` may join `columns`."""
    roles, headers = dict(sheet.roles), dict(sheet.headers)
    if "label" in roles and "phone" not in roles:
        roles["phone"], headers["phone"] = roles["label"], headers["label"]
    others = {role: name for name, role in role_of(list(columns), _OTHER_NAMES).items()}
    # Without a column of phones, the vowel is what the rows are about.
    vowel = next((name for name in (*columns, headers.get("next", "")) if column_key(name) == "vowel"), None)
    vowel = vowel or next((name for name, column in columns.items() if holds_lexical_sets(column)), None)
    if vowel and "phone" not in roles and "phone" not in others:
        others["phone"] = vowel
        if vowel == headers.get("next"):
            columns[vowel] = roles["next"]
            # A table that has other columns for the neighbours does not mean the next phone by `vowel`.
            if others.keys() & {"previous", "next"} or "previous" in roles:
                del roles["next"]
    is_fave = column_key(others.get("next", "")).endswith("fol seg") or "plt_vclass" in columns
    if is_fave and "name" in others:
        others.setdefault("speaker", others["name"])
    for role, name in others.items():
        may_be_numbers = role in ("speaker", "recording", "seat")
        if role not in roles and (may_be_numbers or isinstance(columns[name], Words)):
            roles[role], headers[role] = as_text(columns[name]), name
    if "seat" in roles and not ("speaker" in roles and roles["speaker"].names):
        files = roles["recording"].tolist() if "recording" in roles else [None] * len(sheet.lines)
        seats = zip(files, roles["seat"].tolist(), strict=True)
        roles["speaker"] = Words.of(seat(file, number) if file and number else number for file, number in seats)
    return roles, headers


def _are_labovs(labels: Words) -> bool:
    """new-fave mostly recodes the vowels in Labov's notation. A few of them alone may look like ARPAbet."""
    is_read = all(map(SETS["labov"].read, labels.names))
    return is_read and not {"iy", "ey", "ow", "uw", "ay"}.isdisjoint(labels.names)


def _with_conventions(columns: Mapping[str, Column]) -> tuple[dict[str, Column], list[str]]:
    """The columns with their usual units, and without VoiceSauce's zeros; and what to tell the user."""
    numbers = {name: column for name, column in columns.items() if isinstance(column, Numbers)}
    cleared = without_voicesauce_zeros(numbers)
    read = {name: with_usual_unit(name, column) for name, column in (numbers | cleared).items()}
    notes = []
    if cleared:
        notes.append(f"VoiceSauce's 0 in {some(map(repr, cleared))} means not measured; read as unknown")
    return {**columns, **read}, notes


def _without_other_views(paths: Sequence[Path], account: Account) -> list[Path]:
    """new-fave writes the same vowels as points, as tracks and as coefficients. The first of these is used."""
    kept = []
    for path in paths:
        name, _, view = path.stem.rpartition("_")
        better = _NEW_FAVE_VIEWS[: _NEW_FAVE_VIEWS.index(view)] if view in _NEW_FAVE_VIEWS else ()
        used = next((other for other in better if path.with_stem(f"{name}_{other}") in paths), None)
        if used and is_new_faves(path):
            account.skip(path, f"new-fave's {view}, for the same vowels as its {used}")
        else:
            kept.append(path)
    return kept


def is_new_faves(path: Path) -> bool:
    """Whether a table is one that new-fave wrote, by its name and its header."""
    if path.stem.rpartition("_")[2] not in _NEW_FAVE_VIEWS:
        return False
    with suppress(OSError), path.open("rb") as file:
        return b"speaker_num" in file.readline(_LONGEST_HEADER)
    return False


def _further_phones(columns: Mapping[str, Column]) -> dict[str, int]:
    """The columns of phones further away than the next, with their offsets."""
    offsets = {}
    for name in columns:
        if found := _FURTHER.fullmatch(column_key(name)):
            offset = int(found["index"] or found["count"])
            offsets[name] = -offset if found["side"] == "before" else offset
    return offsets


def _length(roles: Mapping[str, Words], columns: Mapping[str, Column]) -> int:
    column = next(iter((*roles.values(), *columns.values())))
    return len(column.codes if isinstance(column, Words) else column.values)


def _one_row_a_token(
    roles: dict[str, Words], columns: dict[str, Column]
) -> tuple[dict[str, Words], dict[str, Column], list[str]]:
    count = _length(roles, columns)
    start, end = (times.values for times in _bounds(columns, count))
    notes = []
    rows = distinct_rows(roles, columns, start)
    if len(rows) < count:
        notes.append(f"{count - len(rows)} of the {count} rows repeat an earlier row; each token counts once")
        roles = {role: words.take(rows) for role, words in roles.items()}
        columns = {name: column.take(rows) for name, column in columns.items()}
        start, end = start[rows], end[rows]
    if (owners := frame_owners(roles, columns, start, end)) is not None:
        first = np.unique(owners, return_index=True)[1]
        notes.append(
            f"the {len(rows)} rows are frames of {len(first)} segments; each segment becomes one token, "
            "with the mean of its frames"
        )
        roles = {role: words.take(first) for role, words in roles.items()}
        columns = {name: over_frames(column, owners, first) for name, column in columns.items()}
    return roles, columns, notes


def _bounds(columns: Mapping[str, Column], count: int) -> list[Numbers]:
    """The columns of starts and of ends, as they are written."""
    numbers = {name: column for name, column in columns.items() if isinstance(column, Numbers)}
    found = {role: numbers[name] for name, role in role_of(list(numbers), _SPANS).items()}
    return [found.get(role) or Numbers(np.full(count, np.nan)) for role in _SPANS]


def _span(columns: Mapping[str, Column], count: int) -> list[Floats]:
    """Each row's start and end in seconds. Where no unit is given, a phone's length tells seconds from ms."""
    start, end = _bounds(columns, count)
    lengths = end.values[:_ROWS_SAMPLED] - start.values[:_ROWS_SAMPLED]
    unit = with_usual_unit("duration", Numbers(lengths)).unit
    return [times.values / {"s": 1, "ms": 1000}.get(times.unit or unit, np.nan) for times in (start, end)]


def _take_time(columns: dict[str, Column], key: str, count: int) -> Floats:
    """Remove the column of times of that name, if there is one with a unit, and return it in seconds."""
    for name, column in columns.items():
        if column_key(name) == key and isinstance(column, Numbers) and column.unit in ("s", "ms"):
            del columns[name]
            return column.values / 1000 if column.unit == "ms" else column.values
    return np.full(count, np.nan)
