"""Opening a corpus: from the paths that a user gives to one table of phones."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from cuelang.arrays import Ints
from cuelang.corpus.account import Account
from cuelang.corpus.columns import Column, Words, column_key
from cuelang.corpus.formant_marks import formant_marks, with_ceilings
from cuelang.corpus.formats import shows_labels
from cuelang.corpus.ipa import RELEASED, of_class
from cuelang.corpus.journal import take_in_logs
from cuelang.corpus.layout.channels import find_channels
from cuelang.corpus.layout.files import File, find_files
from cuelang.corpus.layout.names import AUDIO, without_extension
from cuelang.corpus.layout.people import Sheets, find_people
from cuelang.corpus.layout.speakers import ONE_SPEAKER, by_rule, corpus_names
from cuelang.corpus.layout.tracks import Track, by_speaker, find_tracks, unaligned_tracks
from cuelang.corpus.marks import attach_marks
from cuelang.corpus.model import PAUSE, Corpus, Recording, SpeakerSource
from cuelang.corpus.rows import (
    REASONS,
    SOURCES,
    Rows,
    build_rows,
    context_of,
    with_whole_closures,
    word_spans,
)
from cuelang.corpus.stated import FILE_NAME, SpeakerRule, SpeakersBy, Stated, Statements
from cuelang.corpus.tables.codes import lists_tokens, with_codes
from cuelang.corpus.tables.export import is_result_table
from cuelang.corpus.tables.metadata import TableOf, index_sheets, join, one_spelling_each, read_sheets, table_kind
from cuelang.corpus.tables.sheets import SUFFIXES
from cuelang.corpus.tables.tokens import is_new_faves, read_token_tables
from cuelang.corpus.targets import only_targets, what_was_guessed, with_unlabelled
from cuelang.corpus.tier_columns import tier_columns
from cuelang.errors import CorpusError
from cuelang.wording import some

_MOST_LISTED = 12  # files or labels in one message: a round number


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Reading makes millions of objects and no cycles. Looking for cycles took a third of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def read_corpus(
    paths: Sequence[Path | str] | Path | str,
    *,
    phones: str | None = None,
    tier: str | None = None,
    speakers: str | None = None,
    unaligned: bool = False,
    without: Path | str | None = None,
) -> Corpus:
    """Read folders, recordings or token tables as one corpus.

    A file that cannot be used is left out, with a notice. CorpusError says why there is nothing at all to study.
    What is not given here is taken from the corpus's `cuelang.txt`, or else found.

    Args:
        paths: one path or several.
        phones: a phone set's name, or the path of a table of one's own.
        tier: the phone tier's name or number.
        speakers: who speaks: `folder`, `name` (the start of the file's name), `file` or `one`.
        unaligned: also keep the recordings that have no phones, as `recognize` does.
        without: a folder that is not read, though it lies in one of the paths.

    Example:
        >>> corpus = cuelang.read_corpus("corpus", speakers="name")
    """
    roots = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    where = ", ".join(map(str, roots[:3]))
    if len(roots) > 3:
        where += ", ..."
    account = Account()
    statements = Statements(Stated.of(speakers, phones, tier), account)

    def stated(file: File) -> Stated:
        return statements.about(file.path, file.place, len(file.folders))

    files, given = find_files(roots, account, Path(without) if without else None), set(roots)
    for file in files:
        stated(file)  # so that the settings and their table of phones are not taken for anything else
        # Predictions written beside a token table would double its tokens.
        if file.suffix in (".csv", ".tsv") and file.path not in given and is_result_table(file.path):
            account.skip(file.path, "results that cuelang wrote")
    has_audio = any(file.suffix in AUDIO for file in files)
    sheets = {kind: read_sheets(kind, _tables_of(kind, files), account) for kind in TableOf}
    # A table called `recordings` may turn out to hold codes for single tokens.
    coded = [path for path, sheet in sheets[TableOf.RECORDINGS].items() if has_audio and lists_tokens(sheet)]
    for path in coded:
        del sheets[TableOf.RECORDINGS][path]
    sheet_files = [file for file in files if any(file.path in read for read in sheets.values() if read)]
    files = [file for file in files if file.path not in account]
    tables = [file.path for file in files if _may_be_a_table(file, given)]

    if tables and not has_audio and _are_token_tables(tables, files, given):
        own = stated(next(file for file in files if file.path == tables[0]))
        corpus = _with_metadata(read_token_tables(tables, own.phones, account), where, own.speakers, sheets, account)
    else:
        corpus = _of_recordings(where, files, stated, sheet_files, sheets, unaligned, account)
        # A .txt file that is named after a recording may have been its labels.
        tables = [path for path in tables if not account.is_used(path)]
        corpus = with_codes(corpus, [*coded, *tables], given, account)
    if not unaligned:
        _check_labels(corpus, where, account)
    for file in files:
        if file.path not in account:
            account.skip(file.path, "neither audio nor labels" if corpus.recordings else "not a table of tokens")
    return replace(corpus, notices=account.notices(), files=account.files(), tiers=account.tiers())


def _tables_of(kind: TableOf, files: Sequence[File]) -> list[Path]:
    return [file.path for file in files if file.suffix in SUFFIXES and table_kind(file.path.name) is kind]


def _may_be_a_table(file: File, given: set[Path]) -> bool:
    """A .txt file that was only found in a folder is far more often a transcript or a note."""
    if file.suffix not in SUFFIXES or (file.suffix == ".txt" and file.path not in given):
        return False
    return not shows_labels(file.path)


def _are_token_tables(tables: Sequence[Path], files: Sequence[File], given: set[Path]) -> bool:
    """Whether tables that come without audio are the corpus.

    Beside TextGrids they mostly are an aligner's reports, and the audio was forgotten. new-fave writes both, though.
    """
    has_textgrids = any(file.suffix == ".textgrid" for file in files)
    return not has_textgrids or not given.isdisjoint(tables) or any(map(is_new_faves, tables))


def _of_recordings(
    where: str,
    files: list[File],
    stated: Callable[[File], Stated],
    sheet_files: list[File],
    sheets: Sheets,
    unaligned: bool,
    account: Account,
) -> Corpus:
    found = find_tracks(files, lambda audio: stated(audio).tier, account)
    tracks = [own for track in found for own in by_speaker(track, account)]
    if unaligned:
        tracks += unaligned_tracks(files, found, account)
    if not tracks:
        raise _nothing_found(where, files, account)
    settings = [stated(track.audio) for track in tracks]
    people = find_people(tracks, [own.speakers for own in settings], sheet_files, sheets, account)
    names, channels = people.names, find_channels(tracks, people.channels, account)
    rows, phone_set = build_rows(tracks, people.corpora, [own.phones for own in settings])
    partial = only_targets(rows, tracks, channels, people.corpora)
    rows = with_whole_closures(rows, ~partial)
    rows, heard_next = with_unlabelled(rows, tracks, channels, people.corpora, partial, account)
    if heard_next is not None:
        account.warn(where, *what_was_guessed(rows.phone, heard_next))
    closure_mark = np.where(rows.source >= 0, rows.start, np.nan)  # so far, only labels in parts have a source
    owner, context = rows.owner, context_of(rows, tracks, people.corpora, partial)
    bounds = np.searchsorted(owner, np.arange(len(tracks) + 1)).tolist()
    _warn_of_short_audio(rows, tracks, account)
    is_stop = of_class(rows.phone, *RELEASED)
    listed = []
    for track, name, channel, first, last in zip(tracks, names, channels, bounds, bounds[1:], strict=False):
        header, own = track.header, range(first, last)
        formants = formant_marks(track, rows, own, account)
        path = track.audio.path.absolute()
        listed.append(Recording(name, path, channel, header.rate, header.duration, own, formants, delay=header.delay))
        if track.marks:
            attach_marks(track, rows, own, is_stop, closure_mark, account)
    take_in_logs(files, tracks, account)
    columns: dict[str, Column] = {}
    for table in people.columns:
        columns = _with_columns(columns, table, owner)
    return Corpus(
        recordings=with_ceilings(listed, columns, where, account),
        recording=Words.of(names).take(owner),
        speaker=Words.of(people.speakers).take(owner),
        label=rows.label,
        phone=rows.phone,
        start=rows.start,
        end=rows.end,
        burst_mark=rows.burst,
        voicing_mark=rows.voicing,
        closure_mark=closure_mark,
        mark_source=Words(rows.source, SOURCES),
        skipped=Words(rows.skipped, REASONS),
        context=context,
        columns=columns | tier_columns(tracks, owner, rows.own_start, rows.end, [*context, *columns], account),
        neighbours={},
        notices=(),
        phone_set=phone_set,
        speakers_from=people.sources,
        word_spans=word_spans(rows, tracks),
        origin=Words.of(corpus_names([track.audio.top for track in tracks])).take(owner),
        heard_next=heard_next,
    )


def _nothing_found(where: str, files: Sequence[File], account: Account) -> CorpusError:
    reasons = [f"{notice.path}: {notice.message}" for notice in account.notices()[:_MOST_LISTED]]
    if reasons and not any(file.suffix in AUDIO for file in files):
        reasons.append("if the audio is in another folder, give that folder too")
    reasons += [file.detail for file in account.files() if Path(file.path).name.casefold() == FILE_NAME]
    return CorpusError("\n  ".join([f"{where}: found no recording with phones, and no token table", *reasons]))


def _warn_of_short_audio(rows: Rows, tracks: Sequence[Track], account: Account) -> None:
    for number in np.unique(rows.owner[rows.skipped == REASONS.index("beyond the audio")]).tolist():
        track, last_row = tracks[number], rows.owner.searchsorted(number, "right") - 1
        ends = f"{rows.end[last_row]:.2f} s, and the audio at {track.header.duration:.2f} s"
        account.warn(track.source.path, f"the labels end at {ends}; phones beyond the audio are left out")


def _with_metadata(corpus: Corpus, where: str, rule: SpeakerRule | None, sheets: Sheets, account: Account) -> Corpus:
    """Token tables are one corpus, which all the tables of speakers and recordings are about."""
    tables = {kind: index_sheets(kind, read, [tuple(read)], account)[0] for kind, read in sheets.items()}
    names = corpus.recording.renamed(without_extension(name.replace("\\", "/")) for name in corpus.recording.names)
    recordings = tables[TableOf.RECORDINGS].matched_to(dict.fromkeys(names.names, ()))
    speaker = corpus.speaker
    if rule == SpeakerRule(SpeakersBy.ONE):
        speaker = Words(np.zeros(len(corpus), np.int32), (ONE_SPEAKER,))
    elif rule:
        if not names.names:
            raise CorpusError(
                f"speakers by {rule}: the table has no column of recordings to take the speakers from; "
                "add a column 'speaker'"
            )
        speaker = names.renamed(by_rule(rule, [tuple(name.split("/")) for name in names.names]))
    elif recordings.speakers and not speaker.names:
        speaker = names.renamed(map(recordings.speaker_of, names.names))
    if rule != SpeakerRule(SpeakersBy.FILE):
        speaker = one_spelling_each(speaker, where, account)
    columns = dict(corpus.columns)
    for table, keys in ((recordings, names), (tables[TableOf.SPEAKERS], speaker)):
        joined = join([(table, key) for key in keys.names or [None]], account)
        columns = _with_columns(columns, joined, keys.codes)
    source = SpeakerSource.STATED if rule else SpeakerSource.TABLE
    return replace(corpus, speaker=speaker, speakers_from=(source,) if speaker.names else (), columns=columns)


def _with_columns(columns: dict[str, Column], table: dict[str, Column], rows: Ints) -> dict[str, Column]:
    """`columns`, and those of a table's that have another name. `rows` has the table's row for each of theirs."""
    taken = set(map(column_key, columns))
    return columns | {name: column.take(rows) for name, column in table.items() if column_key(name) not in taken}


def _check_labels(corpus: Corpus, where: str, account: Account) -> None:
    unknown = corpus.label.take(np.flatnonzero((corpus.phone.codes < 0) & corpus.usable)).counts()
    commonest = sorted(unknown, key=lambda label: -unknown[label])
    listed = some((f"'{label[:30]}' ({unknown[label]})" for label in commonest), _MOST_LISTED)
    advice = "name the phone set, or a table of your own, with --phones"
    if corpus.recordings and not corpus.phone.counts().keys() - {PAUSE}:
        raise CorpusError(
            f"{where}: no label is a phone. Labels seen: {listed or 'only pauses'}; {advice}, or the tier with --tier"
        )
    if unknown and corpus.phone.names:
        account.warn(where, f"labels that the phone set '{corpus.phone_set}' lacks: {listed}; {advice}")
