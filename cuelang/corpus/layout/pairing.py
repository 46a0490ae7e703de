"""Which audio file each file of labels belongs to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

from cuelang.corpus.account import Account
from cuelang.corpus.audio import read_header
from cuelang.corpus.formats import MAY_HOLD_ANYTHING, READERS, read_annotations, shows_labels
from cuelang.corpus.layout.files import File
from cuelang.corpus.layout.names import (
    AUDIO,
    NameIndex,
    Parts,
    distinguishing_folders,
    folder_labels,
    name_key,
    shortened,
    split_path,
)
from cuelang.corpus.roles import SpeakerTiers
from cuelang.corpus.tiers import Annotation, Clock, FormatError, NotAlignedError, Tier
from cuelang.errors import CorpusError, nearest
from cuelang.text import folded

# How far labels are from their audio. The routes lie between these, and only the order counts.
_BESIDE, _BY_PATH, BY_LIKE_NAME = 0, 1, 100
_LONGEST_ENDING = 4  # the most folders at the end of two paths that are compared: a round number
_SAME_LENGTH = 0.03  # in seconds: room for an aligner that rounds the end of its labels to a frame
# Each suggestion compares a name with all the others, so these round limits keep a large corpus quick.
_MOST_SUGGESTIONS, _MOST_NAMES_COMPARED = 10, 5000


class _Shared(Enum):
    """What a folder of labels may have in common with its audio's folder, from the most telling to the least."""

    PATH_BELOW_GIVEN = auto()  # `aligned/ann` and `audio/ann`, where `aligned` and `audio` were given
    RECORDING_NAME = auto()  # `fixes/women/ann` and `women/ann`, as with the TextGrids that cuelang writes
    WHOLE_PATH = auto()  # `ann/lab` and `ann/wav`
    END_OF_PATH = auto()  # `out/ann` and `in/ann`
    PARENT = auto()  # `ann/checked` and `ann/take`
    NOTHING = auto()


class _Route(NamedTuple):
    shared: _Shared
    folders: Parts
    any_spelling: bool = False  # so that `ANN/` serves for `ann/`


@lru_cache(maxsize=4096)
def _routes(place: Parts, folders: Parts, label: Parts = ()) -> list[_Route]:
    """The routes from a folder, the nearest first. Labels and audio find each other where they have the same one."""
    whole = distinguishing_folders(place)
    endings = (whole[-length:] for length in range(min(len(whole), _LONGEST_ENDING), 0, -1))
    routes = []
    for shared, own in (
        (_Shared.PATH_BELOW_GIVEN, folders),
        (_Shared.RECORDING_NAME, label + folders),
        (_Shared.WHOLE_PATH, whole),
        *((_Shared.END_OF_PATH, ending) for ending in endings),
        (_Shared.PARENT, place[:-1]),
    ):
        routes += [_Route(shared, own), _Route(shared, tuple(map(folded, own)), any_spelling=True)]
    return [*routes, _Route(_Shared.NOTHING, ())]


class AudioMatch(NamedTuple):
    audio: list[File]  # more than one file means that nothing tells them apart
    distance: int = _BESIDE


class AudioIndex:
    """The corpus's audio files, each recording once, by the ways in which labels may point at them."""

    def __init__(self, files: Sequence[File], account: Account) -> None:
        self._beside: dict[tuple[Parts, str], File] = {}
        audio = [file for file in files if file.suffix in AUDIO]
        for file in sorted(audio, key=lambda file: (AUDIO.index(file.suffix), -len(file.path.name))):
            kept = self._beside.setdefault((file.place, file.key), file)
            if kept is not file:
                account.skip(file.path, "the same recording is there in another format")
        self.files = [file for file in audio if self._beside[file.place, file.key] is file]
        self._places = {file.place for file in self.files}
        self._folder_names = {folded(name) for file in self.files for name in distinguishing_folders(file.folders)}

    @cached_property
    def _by_route(self) -> dict[tuple[_Route, str], list[File]]:
        index, labels = defaultdict(list), folder_labels(file.top for file in self.files)
        for file in self.files:
            for route in _routes(file.place, file.folders, labels[file.top]):
                index[route, file.key].append(file)
        return index

    @cached_property
    def _by_name(self) -> NameIndex[File]:
        # A file of labels knows nothing of the other folders given, so the names have no label for theirs.
        return NameIndex(((file, file.name_after(()), file.place) for file in self.files), for_labels=True)

    def find(self, labels: File, recording: str | None = None) -> AudioMatch:
        """The audio that has the name of a file of labels, or of a `recording` in it, in the nearest folder."""
        key = labels.key if recording is None else name_key(recording)
        if beside := self._beside.get((labels.place, key)):
            return AudioMatch([beside])
        # Labels that stand among other audio, or in a speaker's folder, do not go looking in another speaker's.
        is_among_audio = recording is None and labels.place in self._places
        own_folders = self._folder_names.intersection(map(folded, distinguishing_folders(labels.folders)))
        rivals: list[File] = []
        for distance, route in enumerate(_routes(labels.place, labels.folders), _BY_PATH):
            if is_among_audio and route.shared is not _Shared.PATH_BELOW_GIVEN:
                continue
            found = self._by_route.get((route, key), [])
            if len(found) == 1 and (recording is not None or own_folders.issubset(map(folded, found[0].place))):
                return AudioMatch(found, distance)
            if len(found) > 1 and not rivals:
                rivals = found
        return AudioMatch(rivals)

    def find_each(self, labels: File, annotations: Sequence[Annotation]) -> list[AudioMatch]:
        """The audio of each annotation in a file: by the path or name that it gives, or else by the file's own."""
        names = [annotation.recording for annotation in annotations if annotation.recording]
        by_path = {}
        if paths := [name for name in names if len(split_path(name)) > 1]:
            meant, best_name = self._by_name.recordings_of(names), self._by_name.name_of(names)
            by_path = {path: [audio for audio in meant[path] if best_name.get(audio) == path] for path in paths}
        each = []
        for annotation in annotations:
            if annotation.recording in by_path:
                found = AudioMatch(by_path[annotation.recording], _BY_PATH)
            else:
                found = self.find(labels, annotation.recording)
            if not found.audio and annotation.media:
                found = self.find(labels, split_path(annotation.media)[-1])
            each.append(found)
        return each

    def find_by_like_name(self, orphans: Collection[File], labelled: Collection[File]) -> dict[File, File]:
        """The audio for files of labels that have none of their own name, as `a.wav` for `a_vot.TextGrid`.

        One name must be the other with a word added, or the two must be all there is in their folder, and only one
        audio file may fit. `labelled` is the audio that has labels already.
        """
        in_folder, by_shortened_name = defaultdict(list), defaultdict(list)
        for audio in self.files:
            in_folder[audio.place].append(audio)
            if audio not in labelled:
                for key in shortened(audio.key):
                    by_shortened_name[audio.place, key].append(audio)
        orphans_in = Counter(file.place for file in orphans)
        pairs = {}
        for file in orphans:
            with_shorter_name = (self.find(replace(file, key=key)).audio for key in shortened(file.key))
            like = next(filter(None, with_shorter_name), by_shortened_name[file.place, file.key])
            if not like and orphans_in[file.place] == len(in_folder[file.place]) == 1:
                like = [audio for audio in in_folder[file.place] if audio not in labelled]
            if len(like) == 1:
                pairs[file] = like[0]
        return pairs


@dataclass(eq=False)
class Claim:
    """What one annotation offers an audio file. The fields with defaults are filled in as its tiers are read."""

    file: File
    distance: int
    annotation: Annotation
    tiers: list[Tier] = field(default_factory=list)  # in seconds
    codes: list[Tier] = field(default_factory=list)  # of a sample; they are not among `tiers`
    speakers: list[SpeakerTiers] = field(default_factory=list)
    has_phones: bool = False


@dataclass
class Labels:
    """All that was found for one audio file."""

    claims: list[Claim] = field(default_factory=list)
    unusable: list[tuple[File, str]] = field(default_factory=list)  # each file with the reason

    def set_aside(self, file: File, error: FormatError, account: Account) -> None:
        """A damaged file is always told of, but a transcript only if its audio turns out to have nothing better."""
        if isinstance(error, NotAlignedError):
            account.skip(file.path, error.cause)
        else:
            account.reject(file.path, str(error))
        self.unusable.append((file, str(error)))


class Orphan(NamedTuple):
    """Labels for which there is no audio."""

    file: File
    annotation: Annotation


def pair_labels(files: Sequence[File], index: AudioIndex, account: Account) -> tuple[dict[File, Labels], list[Orphan]]:
    """Read every file of labels. Returns the labels of each audio file that has any, and those that have no audio."""
    paired: dict[File, Labels] = defaultdict(Labels)
    orphans = []
    readable = [file for file in files if file.suffix in READERS]
    # Unless such a file starts as labels do, it is opened last, and only for audio that has nothing else.
    doubtful = {file for file in readable if file.suffix in MAY_HOLD_ANYTHING and not shows_labels(file.path)}
    for file in sorted(readable, key=lambda file: file in doubtful):
        namesakes = index.find(file).audio
        if file in doubtful and (len(namesakes) != 1 or namesakes[0] in paired):
            if file.suffix == ".txt":
                account.skip(file.path, "a transcript, or other text")
            continue
        try:
            annotations = read_annotations(file.path)
        except FormatError as error:
            if len(namesakes) == 1:
                paired[namesakes[0]].set_aside(file, error, account)
            else:
                account.reject(file.path, str(error))
            continue
        for annotation, (audio, distance) in zip(annotations, index.find_each(file, annotations), strict=True):
            if len(audio) == 1:
                paired[audio[0]].claims.append(Claim(file, distance, annotation))
            elif audio:
                account.reject(
                    file.path,
                    f"could go with {audio[0].path} or {audio[1].path}; put it beside the right audio file, "
                    "or in a subfolder of the same name",
                )
            else:
                orphans.append(Orphan(file, annotation))
    orphans = _pair_by_like_name(orphans, paired, index, account)
    return dict(paired), orphans


def _pair_by_like_name(
    orphans: list[Orphan], paired: dict[File, Labels], index: AudioIndex, account: Account
) -> list[Orphan]:
    """Add to `paired` the orphans that end where an audio file of a like name does. Returns the others."""
    unnamed = {file: annotation for file, annotation in orphans if not annotation.recording}
    if not unnamed:
        return orphans
    like = index.find_by_like_name(unnamed, {audio for audio, labels in paired.items() if labels.claims})
    pairs = {file: audio for file, audio in like.items() if _is_as_long(unnamed[file], audio)}
    for file, audio in pairs.items():
        paired[audio].claims.append(Claim(file, BY_LIKE_NAME, unnamed[file]))
        first = next(iter(pairs))  # with one example for all, the warnings are shown as one
        account.warn(
            file.path,
            "no audio has exactly this name, so it was paired with audio of a similar name and the same length "
            f"(for example, {first.path.name} with {pairs[first].path.name})",
        )
    return [orphan for orphan in orphans if orphan.file not in pairs]


def _is_as_long(annotation: Annotation, audio: File) -> bool:
    try:
        duration = read_header(audio.path).duration
    except CorpusError:
        return False
    end = max((max(tier.ends) for tier in annotation.tiers if tier.ends), default=0)
    return annotation.clock is Clock.SECONDS and abs(end - duration) <= _SAME_LENGTH


def report_unpaired(audio: Sequence[File], orphans: Sequence[Orphan], account: Account) -> None:
    """Warn of audio without labels and of labels without audio, and suggest which might belong together."""
    by_key = {file.key: file for file in audio}
    for count, (file, annotation) in enumerate(orphans):
        message = "no audio file has its name"
        if count < _MOST_SUGGESTIONS and len(by_key) < _MOST_NAMES_COMPARED:
            if annotation.recording:
                message = f"no audio file is called '{annotation.recording}'"
            key = annotation.recording or file.key
            begun = next((other for other in by_key if key.startswith(other) or other.startswith(key)), None)
            if close := begun or nearest(key, by_key, cutoff=0.8):
                message += f"; is it {by_key[close].path}? Give the two the same name"
        account.warn(file.path, message)
        account.skip_unless_used(file.path, "no audio file has its name")
    for file in audio:
        account.reject(file.path, "no file of labels has its name")
