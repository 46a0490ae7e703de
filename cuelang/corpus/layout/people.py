"""Who speaks in each track, and what the tables say of it. Each corpus given is read as if it stood alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cuelang.corpus.account import Account
from cuelang.corpus.columns import Column, Words
from cuelang.corpus.layout.files import File
from cuelang.corpus.layout.names import Parts, folder_labels
from cuelang.corpus.layout.speakers import Clue, KnownTrack, SpeakerClues, doubt_folders, find_scopes, speaker_folders
from cuelang.corpus.layout.tracks import Track
from cuelang.corpus.model import SpeakerSource
from cuelang.corpus.stated import SpeakerRule, SpeakersBy
from cuelang.corpus.tables.metadata import Metadata, TableOf, index_sheets, join, one_spelling_each
from cuelang.corpus.tables.sheets import Sheet
from cuelang.wording import some

Sheets = Mapping[TableOf, Mapping[Path, Sheet]]
Scopes = Mapping[Path, set[Parts]]  # for each table, the folders given that it is about


@dataclass(frozen=True, eq=False)
class People:
    """Everything but `sources` has an entry for each track."""

    names: list[str]  # of the recordings
    speakers: list[str | None]
    corpora: list[int]
    channels: list[float]  # NaN where no table states one
    columns: list[dict[str, Column]]  # from the tables of recordings, and from those of speakers
    sources: tuple[SpeakerSource, ...]  # what said who speaks, in all the tracks together


def find_people(
    tracks: Sequence[Track],
    rules: Sequence[SpeakerRule | None],
    files: Sequence[File],
    sheets: Sheets,
    account: Account,
) -> People:
    """`rules` has what the user stated about the speaker of each track, and `files` are those of the `sheets`."""
    folders, homes = speaker_folders(tracks)
    scopes: dict[Path, set[Parts]] = {}
    for read in sheets.values():
        scopes |= find_scopes([file for file in files if file.path in read], tracks, homes)
    known = _with_tables(tracks, rules, sheets, scopes, account)

    evidence = SpeakerClues(known, folders)
    clues = evidence.best()
    speakers = _in_one_spelling(clues, known, account)
    guessed = [
        (track.audio, name)
        for track, name, clue in zip(tracks, speakers, clues, strict=True)
        if name and clue and clue.source is SpeakerSource.FOLDERS
    ]
    doubt_folders(guessed, account)

    keys = [seat or name for seat, name in zip(evidence.seats, speakers, strict=True)]  # in the tables of speakers
    columns = [
        join([(each.recordings, each.recording) for each in known], account),
        join([(each.speakers, key) for each, key in zip(known, keys, strict=True)], account),
    ]
    reaches = [_reach(each, key, clue, scopes, homes) for each, key, clue in zip(known, keys, clues, strict=True)]
    tops = [track.audio.top for track in tracks]
    return People(
        names=[each.recording for each in known],
        speakers=_namesakes_apart(speakers, tops, reaches, account),
        corpora=Words.of("/".join(homes[top]) for top in tops).codes.tolist(),
        channels=list(map(_channel, known, keys)),
        columns=columns,
        sources=tuple(dict.fromkeys(clue.source for clue in clues if clue)),
    )


def _with_tables(
    tracks: Sequence[Track], rules: Sequence[SpeakerRule | None], sheets: Sheets, scopes: Scopes, account: Account
) -> list[KnownTrack]:
    """Each track with its recording's name, and the tables that are about its corpus."""
    tops = list(dict.fromkeys(track.audio.top for track in tracks))
    labels = folder_labels(tops)
    names = [track.audio.name_after(labels[track.audio.top]) for track in tracks]
    tables: dict[TableOf, dict[Parts, Metadata]] = {}
    for kind, read in sheets.items():
        widest_first = sorted(read, key=lambda path: -len(scopes[path]))
        groups = [tuple(path for path in widest_first if top in scopes[path]) for top in tops]
        tables[kind] = dict(zip(tops, index_sheets(kind, read, groups, account), strict=True))

    described: dict[Metadata, dict[str, Parts]] = defaultdict(dict)  # each table's recordings, with their folders
    for track, name in zip(tracks, names, strict=True):
        described[tables[TableOf.RECORDINGS][track.audio.top]][name] = track.audio.place
    matched = {table: table.matched_to(recordings) for table, recordings in described.items()}
    known = []
    for track, name, rule in zip(tracks, names, rules, strict=True):
        speakers, recordings = tables[TableOf.SPEAKERS][track.audio.top], tables[TableOf.RECORDINGS][track.audio.top]
        known.append(KnownTrack(track, name, rule, speakers, matched[recordings]))
    return known


def _in_one_spelling(clues: Sequence[Clue | None], known: Sequence[KnownTrack], account: Account) -> list[str | None]:
    """The clues' names, with `ANN` as `ann`. Where the user has stated that each file is another person, they stay."""
    names = [clue.name if clue else None for clue in clues]
    each_file = SpeakerRule(SpeakersBy.FILE)
    joinable = Words.of(None if each.rule == each_file else name for name, each in zip(names, known, strict=True))
    where = some(dict.fromkeys(each.track.audio.top[-1] for each in known))
    joined = one_spelling_each(joinable, where, account).tolist()
    return [spelling or name for spelling, name in zip(joined, names, strict=True)]


def _channel(known: KnownTrack, key: str | None) -> float:
    """The channel that the table of speakers gives, or else the table of recordings."""
    channel = known.speakers.channel(key)
    return known.recordings.channel(known.recording) if np.isnan(channel) else channel


def _reach(
    known: KnownTrack, key: str | None, clue: Clue | None, scopes: Scopes, homes: Mapping[Parts, Parts]
) -> Path | None:
    """The table or the corpus within which a speaker's name means one person. None is just the track's own folder."""
    tables = [known.speakers.source_of(key)]
    if known.recordings.speaker_of(known.recording):
        tables.append(known.recordings.source_of(known.recording))
    for table in tables:
        if table and len(scopes[table]) > 1:
            return table
    if not clue or clue.source not in (SpeakerSource.STATED, SpeakerSource.CODES):
        return None
    if known.rule == SpeakerRule(SpeakersBy.ONE):
        return Path()  # everywhere
    return Path(*homes[known.track.audio.top])


def _namesakes_apart(
    speakers: Sequence[str | None], tops: Sequence[Parts], reaches: Sequence[Path | None], account: Account
) -> list[str | None]:
    """One name in two folders given is two people, `women/s01` and `men/s01`, unless it has one reach in both."""
    reach_of = {(top, name): reach for top, name, reach in zip(tops, speakers, reaches, strict=True) if reach}
    # For each name, the people who have it, each as the folders given that they speak in.
    people: dict[str, dict[Path | Parts, list[Parts]]] = defaultdict(lambda: defaultdict(list))
    for top, name in dict.fromkeys(zip(tops, speakers, strict=True)):
        if name:
            people[name][reach_of.get((top, name), top)].append(top)
    labels = folder_labels(tops)
    renamed: dict[tuple[Parts, str | None], str] = {}
    for name, namesakes in people.items():
        if len(namesakes) == 1:
            continue
        for folders in namesakes.values():
            label = labels[folders[0]]
            ends_in_name = len(label) > 1 and label[-1] == name  # the speaker's own folder was given
            full_name = "/".join(label if ends_in_name else (*label, name))
            renamed |= {(top, name): full_name for top in folders}
    if renamed:
        account.warn(
            some(dict.fromkeys(renamed.values())),
            "speakers with the same name in different corpora are treated as different people; if they are the same, "
            "give the folder that holds all the corpora, or name one table of speakers after them",
        )
    return [renamed.get((top, name), name) for top, name in zip(tops, speakers, strict=True)]
