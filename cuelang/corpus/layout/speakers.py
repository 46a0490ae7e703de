"""Who speaks in each track. `SpeakerClues._ranked` lists the clues, and the first that gives a name is taken."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cuelang.corpus.account import Account
from cuelang.corpus.layout.files import File
from cuelang.corpus.layout.names import Parts, distinguishing_folders, folder_labels, is_within
from cuelang.corpus.layout.tracks import Track
from cuelang.corpus.model import SpeakerSource
from cuelang.corpus.stated import SpeakerRule, SpeakersBy
from cuelang.corpus.tables.metadata import Metadata
from cuelang.text import folded
from cuelang.wording import some

# Which corpus each track came from, and which tables are about it, when several paths are given.


def find_homes(tracks: Sequence[Track], flat: set[Parts]) -> dict[Parts, Parts]:
    """The corpus of each folder given: itself, or the folder above if it is one speaker's, as from `corpus/*`.

    `flat` are the folders given that have no speakers' folders inside. Such a folder is one speaker's if another
    beside it has labels in the same format, or if the folder above was given too and has speakers' folders.
    """
    siblings = defaultdict(set)
    for track in tracks:
        top = track.audio.top
        if top in flat:
            siblings[distinguishing_folders(top)[:-1], track.source.suffix].add(top)
    homes = {track.audio.top: track.audio.top for track in tracks}
    with_speaker_folders = {distinguishing_folders(top) for top in homes.keys() - flat}
    for (parent, _), tops in siblings.items():
        if len(tops) > 1 or parent in with_speaker_folders:
            homes |= dict.fromkeys(tops, parent)
    return homes


def corpus_names(tops: Sequence[Parts]) -> list[str]:
    """What to call each folder given: its own name, with its parent's only where names agree."""
    paths = {top: distinguishing_folders(top) or top for top in set(tops)}
    labels = folder_labels(paths.values())
    return ["/".join(labels[paths[top]] or paths[top][-1:]) for top in tops]


def find_scopes(
    tables: Sequence[File], tracks: Sequence[Track], homes: Mapping[Parts, Parts]
) -> dict[Path, set[Parts]]:
    """The folders given that each table is about.

    A table that was found among audio or labels is about those alone. One that was given by itself is about all the
    folders, unless it lies in a corpus's own folder, or there are such tables in several places. It is then about
    the folders below it.
    """
    tops_by_root = defaultdict(set)
    for track in tracks:
        tops_by_root[track.audio.root].add(track.audio.top)
        tops_by_root[track.source.root].add(track.audio.top)
    places_apart = {table.place for table in tables if table.root not in tops_by_root}
    scopes = {}
    for table in tables:
        below = {top for top in homes if is_within(top, table.place)}
        is_at_home = any(distinguishing_folders(homes[top]) == distinguishing_folders(table.place) for top in below)
        if table.root in tops_by_root:
            scopes[table.path] = tops_by_root[table.root]
        elif below and (is_at_home or len(places_apart) > 1):
            scopes[table.path] = below
        else:
            scopes[table.path] = set(homes)
    return scopes


# Who speaks in each track. `SpeakerClues._ranked` lists the clues, and the first that gives a name is taken.

ONE_SPEAKER = "speaker"

# Folders for parts of a corpus, for sessions, and for the usual conditions.
_NOT_A_SPEAKER = re.compile(
    r"(train|test|dev|valid|eval)(ing)?([-_].*|\d*)|data|dr\d"
    r"|(ses+(ion)?|block|day|take|part|list|rep|batch|cond(ition)?|task|topic)[-_ ]?\d+"
    r"|(pre|un|de)?voiced|voiceless|(un)?aspirated|(un)?stressed|(stop|vowel|fricative|nasal|word|sentence)s"
    r"|labials?|dentals?|alveolars?|velars?|initial|medial|final|read|casual|spontaneous|clear|fast|slow",
    re.IGNORECASE,
)
# What a template calls anyone, as in a tier `Speaker - phone`.
_PLACEHOLDER = re.compile(r"speaker|spkr?|talker|subject|participant|unknown|default|none|name", re.IGNORECASE)
_CODE = re.compile(r"(?<![a-z])(subj(ect)?|spkr?|speaker|talker|participant)[-_ ]?\d+", re.IGNORECASE)
_SESSION = "_ses"  # how EMU ends the name of a session's folder, which may be a speaker's
_NUMBERED_SESSION = re.compile(rf"\d+{_SESSION}")
_END_OF_PART = re.compile(r"(?<=.)[-_. ]|\Z")
_NAME_START = re.compile(r".[^-_. ]*(?=[-_. ])|\D*\d+|.*")  # `ann` in `ann_04`, and `m02` in `m02ae`

Level = list[str | None]  # each recording's folder at one depth, or None if it does not lie so deep


class KnownTrack(NamedTuple):
    """A track, with all that the user has said about it."""

    track: Track
    recording: str  # its name
    rule: SpeakerRule | None
    speakers: Metadata  # the tables of its corpus
    recordings: Metadata


class Clue(NamedTuple):
    name: str | None
    source: SpeakerSource


class SpeakerClues:
    """The evidence on who speaks. Much of it rests on all of a corpus's files, so it is gathered for all at once."""

    def __init__(self, known: Sequence[KnownTrack], folders: Mapping[File, str | None]) -> None:
        """`folders` is what `speaker_folders` found."""
        self._known, self._folders = known, folders
        self._track_counts = Counter(each.track.audio for each in known)
        self._stated = _stated_speakers(known, folders)
        self._codes = _codes(folders)
        self.seats = _seats(known)

        self._listed: dict[File, str] = {}  # the name in each path or tier that a table of speakers lists
        self._has_listed_folders: set[Parts] = set()
        self._listed_prefixes: dict[Metadata, set[int]] = defaultdict(set)  # which of `_prefixes` those names were
        for each in known:
            audio, table = each.track.audio, each.speakers
            if not table.rows or self._track_counts[audio] > 1 or audio in self._stated:
                continue
            # A table may write 007 as 7, so it is the corpus's spelling that is kept.
            if name := next((name for name in _possible_names(each.track) if table.lists(name)), None):
                self._listed[audio] = name
                if name == folders[audio]:
                    self._has_listed_folders.add(audio.top)
                if name in _prefixes(audio):
                    self._listed_prefixes[table].add(_prefixes(audio).index(name))

    def best(self) -> list[Clue | None]:
        """For each track, the first clue that gives a name."""
        ranked = map(self._ranked, self._known, self.seats)
        return [next((clue for clue in clues if clue.name), None) for clues in ranked]

    def _ranked(self, known: KnownTrack, seat: str | None) -> Iterator[Clue]:
        """The clues to one track's speaker, from the surest down. `seat` is its key in new-fave's table."""
        track, audio = known.track, known.track.audio
        is_conversation = self._track_counts[audio] > 1
        if audio in self._stated and not is_conversation:
            yield Clue(self._stated[audio], SpeakerSource.STATED)
            return
        if seat:
            yield Clue(known.speakers.speaker_of(seat), SpeakerSource.TABLE)
        if is_conversation:  # the file's folder or its row in a table cannot say who is who
            yield Clue(track.speaker, SpeakerSource.TIERS)
        else:
            yield Clue(known.recordings.speaker_of(known.recording), SpeakerSource.TABLE)
            yield Clue(self._listed.get(audio), SpeakerSource.TABLE)
            if not _PLACEHOLDER.fullmatch(track.speaker or ""):
                yield Clue(track.speaker, SpeakerSource.TIERS)
            yield Clue(self._codes.get(audio), SpeakerSource.CODES)
            if audio.top in self._has_listed_folders:  # the table shows that the folders are people
                yield Clue(self._folders[audio], SpeakerSource.TABLE)
            yield Clue(self._folders[audio], SpeakerSource.FOLDERS)
        yield Clue(self._named_like_the_listed(known), SpeakerSource.TABLE)
        yield Clue(seat, SpeakerSource.TABLE)

    def _named_like_the_listed(self, known: KnownTrack) -> str | None:
        """`cy` for `cy_1.wav`, whom the table forgot, if it lists `ann` and `bo` for `ann_1.wav` and `bo_1.wav`."""
        places, prefixes = self._listed_prefixes[known.speakers], _prefixes(known.track.audio)
        if len(places) == 1 and min(places) < len(prefixes):
            return prefixes[min(places)]
        return None


def _seats(known: Sequence[KnownTrack]) -> list[str | None]:
    """Each track's key in new-fave's table, if it has one. A file's tracks come in the order of their tiers."""
    counts, seen = Counter(each.recording for each in known), Counter[str]()
    seats = []
    for each in known:
        seen[each.recording] += 1
        seats.append(each.speakers.seat_of(each.recording, seen[each.recording], counts[each.recording]))
    return seats


def _stated_speakers(known: Sequence[KnownTrack], folders: Mapping[File, str | None]) -> dict[File, str | None]:
    """Who speaks in the audio files for which the user has stated a rule."""
    groups: dict[tuple[SpeakerRule, Parts], dict[File, str]] = defaultdict(dict)
    for each in known:
        if each.rule:
            groups[each.rule, each.track.audio.top][each.track.audio] = each.recording
    found: dict[File, str | None] = {}
    for (rule, top), recordings in groups.items():
        names = by_rule(rule, [(*file.folders, file.stem) for file in recordings])
        if rule.by is SpeakersBy.FILE:  # with its corpus's label, a recording's name is unique among all corpora
            names = list(recordings.values())
        elif rule == SpeakerRule(SpeakersBy.FOLDER):
            if all(folders[file] for file in recordings):  # the user confirms the folders that were found
                names = [folders[file] for file in recordings]
            elif not any(names):  # the folder given is itself the speaker's
                names = [distinguishing_folders(top)[-1] for _ in recordings]
        found.update(zip(recordings, names, strict=True))
    return found


def by_rule(rule: SpeakerRule, paths: Sequence[Parts]) -> list[str | None]:
    """Who speaks in each recording by what the user stated. A path has its folders and then its name."""
    if rule.by is SpeakersBy.ONE:
        return [ONE_SPEAKER for _ in paths]
    if rule.by is SpeakersBy.FILE:
        return ["/".join(path) for path in paths]
    if rule.by is SpeakersBy.NAME:
        return [path[-1][: rule.number] if rule.number else _NAME_START.findall(path[-1])[0] for path in paths]
    levels = _levels([[name.removesuffix(_SESSION) for name in distinguishing_folders(path[:-1])] for path in paths])
    if len(levels) < (rule.number or 1):
        return [None for _ in paths]
    if rule.number:
        return levels[rule.number - 1]
    return next((level for level in levels if _tells_apart(level)), levels[-1])


def _levels(chains: Sequence[Sequence[str]]) -> list[Level]:
    """The levels from the top down, given each recording's chain of folders."""
    deepest = max(map(len, chains))
    return [[chain[depth] if depth < len(chain) else None for chain in chains] for depth in range(deepest)]


def _tells_apart(level: Level) -> bool:
    return len(set(level) - {None}) > 1


def speaker_folders(tracks: Sequence[Track]) -> tuple[dict[File, str | None], dict[Parts, Parts]]:
    """Who speaks in each audio file by its folders alone, and the corpus of each folder given."""
    by_top = defaultdict(list)
    for track in tracks:
        by_top[track.audio.top].append(track.audio)
    levels = {top: _speaker_level(files) for top, files in by_top.items()}
    homes = find_homes(tracks, {top for top, level in levels.items() if level is None})
    found: dict[File, str | None] = {}
    for top, files in by_top.items():
        if level := levels[top]:
            found.update(zip(files, level, strict=True))
            continue
        # A folder given that is only a part of its corpus may itself be a speaker's.
        own = distinguishing_folders(top)[-1:] if homes[top] != top else ()
        for file in files:
            found[file] = next(iter(_possible_folders(file, own)), None)
    return found, homes


def _speaker_level(files: list[File]) -> Level | None:
    """The level whose folders start the files' names or are EMU's sessions, or else the one with the most names."""
    levels = _levels([_possible_folders(file, file.folders) for file in files])
    for level in levels:
        pairs = zip(level, files, strict=True)
        if all(name and (_starts_name(name, file) or name + _SESSION in file.folders) for name, file in pairs):
            return level
    richest = max(levels, key=lambda level: len({folded(name) for name in set(level) if name}), default=[])
    return richest if _tells_apart(richest) else None


def _possible_folders(file: File, folders: Parts) -> list[str]:
    """Those of the folders that may be a speaker's. One that is named as its recording holds just that recording."""
    kept = (folder for folder in distinguishing_folders(folders) if not _NUMBERED_SESSION.fullmatch(folder))
    names = (folder.removesuffix(_SESSION) for folder in kept)
    return [name for name in names if folded(name) != file.key and not _NOT_A_SPEAKER.fullmatch(name)]


def _possible_names(track: Track) -> Iterator[str]:
    """What a table of speakers may call a track's speaker, the likeliest first."""
    audio = track.audio
    if track.speaker:
        yield track.speaker
    # LibriSpeech's chapters are numbered like its speakers, so a folder that starts the file's name comes first.
    folders = [folder.removesuffix(_SESSION) for folder in reversed(audio.folders)]
    yield from sorted(folders, key=lambda folder: not _starts_name(folder, audio))
    yield from reversed(_prefixes(audio))
    yield from distinguishing_folders(audio.top)[-1:]


def _prefixes(audio: File) -> list[str]:
    """`s1`, `s1_read` and `s1_read_04`, for `s1_read_04.wav`."""
    return [audio.stem[: mark.start()] for mark in _END_OF_PART.finditer(audio.stem)]


def _starts_name(folder: str, audio: File) -> bool:
    return folded(folder) in map(folded, _prefixes(audio))


def _codes(folders: Mapping[File, str | None]) -> dict[File, str | None]:
    """The speakers that a code such as `subj12` names, in the corpora where every folder or file name has one."""
    groups = defaultdict(list)
    for file, folder in folders.items():
        # Speakers' folders may have been given one by one, so those under one parent are judged together.
        groups[file.top[:-1] if folder else file.top].append(file)
    found: dict[File, str | None] = {}
    for files in groups.values():
        names = [folders[file] for file in files]
        codes = [code[0].casefold() for file in files if (code := _CODE.search(file.stem))]
        if all(_CODE.search(name or "") for name in names):
            found.update(zip(files, names, strict=True))
        elif len(codes) == len(files):
            pairs = set(zip(names, codes, strict=True))
            if all(names) and len(pairs) == len(set(names)) == len(set(codes)):  # a folder for each code
                found.update(zip(files, names, strict=True))
            elif not any(map(_has_a_digit, names)):  # a folder with a number may be the speaker's after all
                found.update(zip(files, codes, strict=True))
    return found


def _has_a_digit(name: str | None) -> bool:
    return bool(re.search(r"\d", name or ""))


def doubt_folders(guessed: Sequence[tuple[File, str]], account: Account) -> None:
    """Warn where the folders that were taken for speakers look like conditions, as in `happy/f3_1` and `sad/f3_2`.

    They do if no folder has a number, and every file's name starts with a numbered code that several folders share.
    """
    names = {name for _, name in guessed}
    if not guessed or any(map(_has_a_digit, names)):
        return
    folders_by_code = defaultdict(set)
    for audio, name in guessed:
        code, *longer = _prefixes(audio)
        if not longer or not _has_a_digit(code) or _NOT_A_SPEAKER.fullmatch(code):
            return
        folders_by_code[folded(code)].add(name)
    if all(len(folders) > 1 for folders in folders_by_code.values()):
        account.warn(
            some(sorted(names)),
            "these folders may not be one speaker each, "
            f"as files in several of them start with '{min(folders_by_code)}'; "
            "say who speaks with --speakers name, or --speakers folder",
        )
