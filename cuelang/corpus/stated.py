"""What a user states about a corpus: in options, or once in the file `cuelang.txt`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cache
from pathlib import Path

from cuelang.corpus.account import Account
from cuelang.corpus.model import Corpus
from cuelang.corpus.phonesets.sets import ALIASES, SETS
from cuelang.errors import CorpusError, suggestion
from cuelang.output.atomic import rewrite_text
from cuelang.text import read_text

FILE_NAME = "cuelang.txt"
# Windows hides the extension, so people type it again.
_FILE_NAMES = [stem + ending for stem in ("cuelang", "Cuelang", "CUELANG") for ending in (".txt", ".TXT", ".txt.txt")]
_RULE = re.compile(r"(?P<by>folder|name|file|one)s?(?:[\s:]+(?P<number>[1-9]\d?))?")
_RULE_HINT = "write folder, name (the start of the file's name), file (each is another person) or one"
_LINE = re.compile(r"(?:--)?(?P<key>\w+)\s*[:=,;\s]\s*(?P<value>.*)")
_COMMENT = re.compile(r"(\A|\s)#.*")
_QUOTES = "\"'“”„‘’"
_MOST_BYTES = 100_000  # a round number, far more than three settings and their comments need
_ABOVE = 2  # how many folders above the one given are searched, so that a part of a corpus is read like the whole


class SpeakersBy(StrEnum):
    FOLDER = "folder"
    NAME = "name"
    FILE = "file"
    ONE = "one"


@dataclass(frozen=True)
class SpeakerRule:
    """What `--speakers` says."""

    by: SpeakersBy
    number: int | None = None  # the depth of the folder, or how many characters of the name

    @classmethod
    def parse(cls, text: str, where: str) -> "SpeakerRule":
        """Read a rule as people type it, such as `Names: 3`. `where` it was typed is for the error."""
        if found := _RULE.fullmatch(text.strip().casefold()):
            by = SpeakersBy(found["by"])
            if not found["number"]:
                return cls(by)
            if by in (SpeakersBy.FOLDER, SpeakersBy.NAME):
                return cls(by, int(found["number"]))
        raise CorpusError(f"{where}: '{text[:40]}' does not say who speaks; {_RULE_HINT}")

    def __str__(self) -> str:
        return f"{self.by}:{self.number}" if self.number else str(self.by)


@dataclass(frozen=True)
class Stated:
    """None where cuelang is to find out."""

    speakers: SpeakerRule | None = None
    phones: str | None = None
    tier: str | None = None

    @classmethod
    def of(cls, speakers: str | None = None, phones: str | None = None, tier: str | None = None) -> "Stated":
        return cls(SpeakerRule.parse(speakers, "--speakers") if speakers else None, phones, tier)

    def given(self) -> dict[str, str]:
        """The settings that it has, as they are written."""
        return {key: str(value) for key, value in vars(self).items() if value is not None}

    def over(self, other: "Stated") -> "Stated":
        """Its own settings, and the other's where it has none."""
        return Stated.of(**other.given() | self.given())


_KEYS = [field.name for field in fields(Stated)]


def read_stated(path: Path) -> Stated:
    """Lines such as `speakers: folder`. A `#` starts a comment."""
    if path.stat().st_size > _MOST_BYTES:
        raise CorpusError(f"{path}: too large for a file of settings, which has a line for each of {', '.join(_KEYS)}")
    found: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if setting := _COMMENT.sub("", line).strip():
            where = f"{path}: line {number}"
            key, value = _read_setting(setting, path.parent, where)
            if found.setdefault(key, value) != value:
                raise CorpusError(f"{where}: '{key}' is stated twice")
    return Stated.of(**found)


def _read_setting(line: str, folder: Path, where: str) -> tuple[str, str]:
    parts = _LINE.fullmatch(line)
    written, value = (parts["key"], parts["value"].strip(_QUOTES)) if parts else (line, "")
    key = next((key for key in _KEYS if key.rstrip("s") == written.casefold().rstrip("s")), None)
    if not key:
        raise CorpusError(f"{where}: '{written[:40]}' is not a setting ({suggestion(written, _KEYS)})")
    if not value:
        raise CorpusError(f"{where}: '{key}' has no value; write as in 'speakers: folder'")
    if key == "speakers":
        return key, str(SpeakerRule.parse(value, where))
    if key == "phones":
        table = folder / value.replace("\\", "/")
        if os.path.isfile(table):  # noqa: PTH113  (pathlib's can raise)
            return key, str(table)
        if value.casefold() not in (*SETS, *ALIASES):
            raise CorpusError(f"{where}: '{value[:80]}' is neither a phone set nor a file ({suggestion(value, SETS)})")
    return key, value


def _file_in(folder: Path) -> Path | None:
    # A corpus may have thousands of folders, and pathlib takes longer to join a name than the system does to seek it.
    found = next(filter(os.path.isfile, (f"{folder}{os.sep}{name}" for name in _FILE_NAMES)), None)
    return Path(found) if found else None


def save_stated(corpus: Corpus, paths: Sequence[Path], stated: Stated) -> list[Path]:
    """Write the options into each of the folders given that holds the corpus's audio or tables."""
    if stated == Stated():
        raise CorpusError("there is nothing to save; give --speakers, --phones or --tier too")
    folders = [path for path in paths if path.is_dir()]
    if with_audio := {recording.audio.parent for recording in corpus.recordings}:
        folders = [folder for folder in folders if any(each.is_relative_to(folder.absolute()) for each in with_audio)]
    if not folders:
        raise CorpusError("--save needs the folder that holds the corpus, not its files")
    return [_save(folder, stated) for folder in folders]


def _save(folder: Path, stated: Stated) -> Path:
    """The file's other lines stay."""
    path = _file_in(folder) or folder / FILE_NAME
    values = stated.given()
    if stated.phones and Path(stated.phones).is_file():
        values["phones"] = Path(os.path.relpath(stated.phones, folder)).as_posix()
    lines = read_text(path).splitlines() if path.exists() else ["# How cuelang reads this corpus."]
    replaced = re.compile(rf"\s*(--)?({'|'.join(key.rstrip('s') for key in values)})s?\b", re.IGNORECASE)
    lines = [line for line in lines if not replaced.match(line)] + [f"{key}: {text}" for key, text in values.items()]
    rewrite_text(path, "\n".join(lines) + "\n")
    return path


class Statements:
    """What holds for each file: the options, then the nearest `cuelang.txt` in or above its folder."""

    def __init__(self, options: Stated, account: Account) -> None:
        self._options, self._account = options, account
        self._found: dict[tuple[tuple[str, ...], int], Stated] = {}
        self._file_in = cache(_file_in)  # many folders lie below the same ones
        self._note_table_of_phones(options)

    def about(self, path: Path, place: tuple[str, ...], depth: int) -> Stated:
        """For the file at `path`, whose folder is `place` and lies `depth` folders below the one given."""
        if (place, depth) not in self._found:
            folders = [*path.parents[: depth + 1], *Path(*place).parents[depth : depth + _ABOVE]]
            stated = Stated()
            if file := next(filter(None, map(self._file_in, folders)), None):
                stated = read_stated(file)
                self._account.use(file, f"settings: {file}")
            self._found[place, depth] = self._options.over(stated)
            self._note_table_of_phones(self._found[place, depth])
        return self._found[place, depth]

    def _note_table_of_phones(self, stated: Stated) -> None:
        if stated.phones and os.path.isfile(stated.phones):  # noqa: PTH113  (pathlib's can raise)
            self._account.use(Path(stated.phones), "table of phones")
