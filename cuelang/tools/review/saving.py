"""The folder of corrections, which Praat, another tab or another program may be changing too.

A change names the marks that the person saw, and is made only if the file still has those. It goes first into the log,
and then the whole TextGrid is replaced in one step. The TextGrid names the last action that it holds. So if Praat saves
an older copy over it, that shows, and the log puts back whatever was not also changed in Praat.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from cuelang.corpus.columns import Words
from cuelang.corpus.corrections import CorrectionGrid, RefusedError, Spot, without_unset
from cuelang.corpus.formats.textgrid import read_textgrid
from cuelang.corpus.journal import CORRECTIONS, RATINGS, Action, Journal, Marks, missing_from
from cuelang.corpus.layout.names import AUDIO
from cuelang.corpus.marks import holds_marks
from cuelang.corpus.model import Corpus, Recording
from cuelang.corpus.roles import COPY, key_of
from cuelang.corpus.tables.codes import Whereabouts, place
from cuelang.corpus.textgrids import by_file_name
from cuelang.corpus.tiers import FormatError, Tier
from cuelang.errors import CuelangError, FileError, file_errors
from cuelang.output.atomic import draft_of
from cuelang.output.digests import digest, read_manifest
from cuelang.output.writer import check_folder
from cuelang.text import folded
from cuelang.wording import counted, some

_OTHER_LENGTH_S = 0.1  # a TextGrid that differs so much in length was made for another recording; a round number
_WAIT_S = 20  # for another review of the same folder to finish a save

TokenPlace = tuple[str | None, str | None, float]  # the recording, the speaker and the time, as an action has them


def check_fixes(folder: Path) -> None:
    """Refuse a folder that cannot be written, or that holds the user's recordings or alignments."""
    check_folder(folder)
    suffixes = {path.suffix.casefold() for path in folder.rglob("*")}
    if not suffixes.isdisjoint(AUDIO) or (".textgrid" in suffixes and not holds_marks(folder)):
        cause = "holds recordings or TextGrids of your own, which a review must not change"
        raise FileError(f"{cause}; give the corrections a folder of their own with --fixes", folder)


def rows_of(actions: Sequence[Action], corpus: Corpus) -> dict[int, list[Action]]:
    """The actions on each row, in their order. Those on a phone that the corpus no longer has are left out."""
    if not actions:
        return {}
    no_time = np.full(len(actions), np.nan)
    names, speakers, labels = zip(*((each.recording, each.speaker, each.label) for each in actions), strict=True)
    times = np.array([action.time for action in actions])
    table = Whereabouts(Words.of(names), Words.of(speakers), Words.of(labels), times, no_time, no_time)
    found, by_row = place(table, corpus, np.arange(len(actions))), defaultdict(list)
    for at, row in zip(found.rows.tolist(), found.phones.tolist(), strict=True):
        by_row[row].append(actions[at])
    return by_row


def outcome_of(actions: Sequence[Action]) -> Marks:
    """What is marked after all these actions on one token."""
    return without_unset({name: value for action in actions for name, value in action.after.items()})


def _is_due(action: Action, present: Marks) -> bool:
    """False if it has been done already, as when its answer never reached the page."""
    if all(present.get(name) == value for name, value in action.after.items()):
        return False
    if any(present.get(name) not in (action.before.get(name), value) for name, value in action.after.items()):
        raise RefusedError(
            f"{action.recording} at {action.time:.3f} s was changed meanwhile, in Praat or in another tab. "
            "That change is kept, and yours was not saved"
        )
    return True


@dataclass(frozen=True)
class _Read:
    """One TextGrid, as it was last read or written."""

    signs: tuple[int, ...] | None = None  # which change when the file does; None if there is no file
    data: bytes | None = None
    grid: CorrectionGrid | None = None  # None if nobody has changed what `measure` wrote
    fault: str = ""  # why it can be neither read nor changed


class Fixes:
    """Its methods must not be called from two threads at once."""

    def __init__(
        self,
        folder: Path,
        corpus: Corpus,
        new_tiers: Callable[[Sequence[Recording]], list[Tier]],
        on_reading: Callable[[Sequence[Recording], CorrectionGrid | None], None],
    ) -> None:
        """`on_reading` is told whenever the file of some recordings turns out to have changed."""
        self.folder, self._corpus, self._new_tiers, self._on_reading = folder, corpus, new_tiers, on_reading
        self._recordings = by_file_name(corpus)
        self._names = {own[0].name: name for name, own in self._recordings.items()}
        self._files: dict[str, _Read] = {}
        self._as_measured = read_manifest(folder)
        self._ratings: dict[str, Journal] = {}
        self._lock = FileLock(folder / ".review.lock", timeout=_WAIT_S, mode=0o666)
        self.journal = Journal(folder / CORRECTIONS)
        self.news: list[str] = []  # what the user should know of changes from elsewhere

    def look_for_changes(self) -> None:
        """Read the files that have changed, and put back what they have lost."""
        self._as_measured = read_manifest(self.folder)
        present = {path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*.TextGrid")}
        for name in sorted((present | self._files.keys()) & self._recordings.keys()):
            self._current(name)
        if strays := sorted(present - self._recordings.keys()):
            listed = some(strays, 2)
            self.tell(f"{self.folder} has TextGrids that are named for no recording here, and are not shown: {listed}")

    def grid(self, recording: Recording) -> CorrectionGrid | None:
        return self._current(self._names[recording.name]).grid

    def fault(self, recording: Recording) -> str:
        return self._current(self._names[recording.name]).fault

    def save(self, changes: Sequence[tuple[Spot, Action]]) -> list[str]:
        """Gives the reasons for those that were refused. After a FileError, the same changes may be tried again."""
        by_name, refusals = defaultdict(list), []
        for spot, action in changes:
            by_name[self._names[spot.recording.name]].append((spot, action))
        with self._locked():
            for name, own in by_name.items():
                refusals += self._save_in(name, own)
        return list(dict.fromkeys(refusals))

    def _save_in(self, name: str, changes: Sequence[tuple[Spot, Action]]) -> list[str]:
        read, recordings = self._current(name, thoroughly=True), self._recordings[name]
        if read.fault:
            return [read.fault]
        grid = read.grid
        if grid is None:
            tiers = self._tiers_in(name, read.data) if read.data else self._new_tiers(recordings)
            grid = CorrectionGrid(self._corpus, recordings, tiers)
        done: list[Action] = []
        refusals = []
        with self._forgetting_on_failure(name):
            for spot, action in changes:
                try:
                    if _is_due(action, grid.marks(spot)):
                        grid.change(spot, action.after)
                        done.append(replace(action, starts_afresh=read.grid is None and not done))
                except RefusedError as error:
                    refusals.append(str(error))
            if done:
                self.journal.add(done)
                self._write(name, read, grid, done[-1].saved)
        return refusals

    def _write(self, name: str, read: _Read, grid: CorrectionGrid, stamp: str) -> None:
        path, data = (self.folder / name).resolve(), grid.stamped(stamp)
        with file_errors(self.folder / name, "written"), draft_of(path, data) as draft:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could leave an empty file under the old name
            signs = _signs_of(draft)
            if _bytes_of(path) != read.data:  # Praat knows nothing of our lock
                raise FileError("was saved by another program at the same moment", self.folder / name)
            draft.replace(path)
        self._files[name] = _Read(signs, data, grid)

    def _current(self, name: str, thoroughly: bool = False) -> _Read:
        """Some disks keep a file's date only to the second, so before a save its bytes are compared."""
        read = self._read(name, thoroughly)
        if self._missing(name, read):
            with self._locked(), self._forgetting_on_failure(name):
                self._put_back(name, self._read(name, thoroughly=True))
        return self._files[name]

    def _read(self, name: str, thoroughly: bool) -> _Read:
        path, old = self.folder / name, self._files.get(name)
        with file_errors(path, "read"):
            signs = _signs_of(path)
            if old and old.signs == signs and not thoroughly:
                return old
            data = _bytes_of(path)
        if old and data is not None and old.data == data:
            self._files[name] = replace(old, signs=signs)
            return self._files[name]
        if old and old.signs != signs:
            self._as_measured = read_manifest(self.folder)
        read = _Read(signs, data)
        if data is not None and digest(data) not in self._as_measured.get(name, ()):
            try:
                grid = CorrectionGrid(self._corpus, self._recordings[name], self._tiers_in(name, data))
                read = replace(read, grid=grid)
            except RefusedError as error:
                read = replace(read, fault=str(error))
        # `measure` may have written thousands, whose bytes are needed only for a save.
        self._files[name] = read if read.grid or thoroughly else replace(read, data=None)
        self._on_reading(self._recordings[name], read.grid)
        return read

    def _tiers_in(self, name: str, data: bytes) -> list[Tier]:
        path, recordings = self.folder / name, self._recordings[name]
        try:
            (annotation,) = read_textgrid(data, path)
        except (FormatError, CuelangError) as error:
            cause = error.cause if isinstance(error, CuelangError) else error
            raise RefusedError(f"{cause}; it may hold corrections, so it is left as it is", path) from error
        if cut := [warning for warning in annotation.warnings if "cut short" in warning]:
            raise RefusedError(f"{cut[0]}; it may hold corrections, so it is left as it is", path)
        copies = [tier for tier in annotation.tiers if key_of(tier).name == COPY and tier.ends]
        if not copies:
            raise RefusedError(f"has no tier '{COPY}', so it is taken for one of your own, and is never written", path)
        last_phone = max(self._corpus.end[each.rows.stop - 1] for each in recordings)
        length, duration = max(copies[0].ends or ()), recordings[0].duration
        if not duration - _OTHER_LENGTH_S < length < max(duration, last_phone) + _OTHER_LENGTH_S:
            cause = f"lasts {length:.2f} s and its recording {duration:.2f} s, so it is another corpus's"
            raise RefusedError(f"{cause}; choose another folder with --fixes", path)
        return annotation.tiers

    def _missing(self, name: str, read: _Read) -> list[Action]:
        """A file that was deleted, or that `measure` has written afresh, is meant to have no corrections."""
        if read.grid is None:
            return []
        return missing_from(self.journal.actions(self._recordings[name][0].name), read.grid.stamp)

    def _put_back(self, name: str, read: _Read) -> None:
        missing, corpus = self._missing(name, read), self._corpus
        if not (missing and read.grid):  # another review was in the middle of a save
            return
        restored, overruled = set(), set()
        for row, actions in rows_of(missing, corpus).items():
            recording = next((each for each in self._recordings[name] if row in each.rows), None)
            if recording is None:
                continue
            for field in dict.fromkeys(field for action in actions for field in action.after):
                own = [action for action in actions if field in action.after]
                spot, wanted = Spot(recording, row, own[-1].vowel, own[-1].found), own[-1].after[field]
                change = replace(own[0], after={field: wanted})
                try:
                    if wanted != change.before.get(field) and _is_due(change, read.grid.marks(spot)):
                        read.grid.change(spot, change.after)
                        restored.add(row)
                except RefusedError:
                    overruled.add(row)
        self._write(name, read, read.grid, missing[-1].saved)
        self._on_reading(self._recordings[name], read.grid)
        if restored:
            self.tell(
                f"{self.folder / name} lacked the corrections of {counted(len(restored), 'token')}, as when Praat "
                "saves an older copy. They were put back, and the file's other changes were kept."
            )
        if overruled:
            times = some(f"{corpus.start[row]:.3f} s" for row in sorted(overruled))
            self.tell(f"{self.folder / name} was also changed elsewhere at {times}, and those changes were kept.")

    def tell(self, news: str) -> None:
        if news not in self.news:
            self.news.append(news)

    @contextmanager
    def _forgetting_on_failure(self, name: str) -> Iterator[None]:
        """What is in memory then has changes that the file lacks, so the file must be read again."""
        try:
            yield
        except BaseException:
            self._files.pop(name, None)
            raise

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Against another review of the same folder."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except OSError as error:  # a lock's Timeout is one too
            raise FileError(f"cannot be written: {error.strerror or 'another review holds it'}", self.folder) from error
        try:
            yield
        finally:
            self._lock.release()

    # Blind ratings, which never touch a TextGrid.

    def rated(self, rater: str) -> dict[TokenPlace, Marks]:
        marks: dict[TokenPlace, Marks] = {}
        for action in self._ratings_of(rater).actions():
            place = action.recording, action.speaker, action.time
            marks[place] = without_unset(marks.get(place, {}) | action.after)
        return marks

    def ratings(self) -> list[Action]:
        """Those of all raters."""
        return [action for path in self.folder.glob(RATINGS.format("*")) for action in Journal(path).actions()]

    def rate(self, actions: Sequence[Action]) -> list[str]:
        """Like `save`."""
        refusals = []
        with self._locked():
            for action in actions:
                present = self.rated(action.rater).get((action.recording, action.speaker, action.time), {})
                try:
                    if _is_due(action, present):
                        self._ratings_of(action.rater).add([action])
                except RefusedError as error:
                    refusals.append(str(error))
        return refusals

    def _ratings_of(self, rater: str) -> Journal:
        return self._ratings.setdefault(folded(rater), Journal(self.folder / RATINGS.format(folded(rater))))


def _signs_of(path: Path) -> tuple[int, ...] | None:
    if not path.exists():
        return None
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ino


def _bytes_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None
