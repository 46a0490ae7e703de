"""Finding and parsing the files of one rule set."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cuelang.errors import CueError, FileError, Problem, file_errors, mistake, nearest
from cuelang.language import limits
from cuelang.language import syntax as s
from cuelang.language.parse import parse_file
from cuelang.language.syntax import CueFile, stated
from cuelang.text import read_text

SUFFIX = ".cues"
RECORD_SUFFIX = ".record.toml"
# The first line of a tuned or a refined file, as `heading` writes it.
HEADING = re.compile(
    r"^#: (?:Tuned|(?P<refined>Refined)) by cuelang (?P<release>\S+) on (?P<tokens>\d[\d,]{0,20}) tokens\b"
    r".*?\b(?P<id>[0-9a-f]{8}), is in .*",
    re.MULTILINE,
)


def cue_paths(path: Path) -> list[Path]:
    """The file itself, or the cue files directly inside the folder: a subfolder is another rule set."""
    try:
        if path.is_file():
            return [path]
        inside = sorted((p for p in path.iterdir() if not p.name.startswith(".")), key=lambda p: p.name)
    except OSError as error:
        beside = [p.name for p in path.parent.glob("*")] if not path.exists() else []
        close = nearest(path.name, beside)
        hint = f"; did you mean {path.parent / close}?" if close else ""
        raise FileError(f"{error.strerror}{hint}", path) from None
    found = [p for p in inside if p.suffix.lower() == SUFFIX and p.is_file()]
    if not found:
        raise FileError(f"no file in this folder ends in {SUFFIX}{_hint_from_contents(inside)}", path)
    return found


def _hint_from_contents(inside: list[Path]) -> str:
    """What the user may have meant by a folder that holds these and no cue file."""
    if misnamed := [p.name for p in inside if ".cue" in p.name.lower()]:
        return f"; rename {misnamed[0]}"
    if folders := [str(p) for p in inside if any(p.glob(f"*{SUFFIX}"))]:
        return f"; did you mean {' or '.join(folders[:3])}?"
    return "; if it is the corpus, name the cues before it" if inside else ""


def read_sources(path: Path) -> dict[str, str]:
    """The text of each file of a rule set by its path, and if they are tuned, of the records beside them."""
    paths = cue_paths(path)
    for file in paths:
        if file.stat().st_size > limits.FILE_BYTES:
            raise FileError(f"this cue file is over the limit of {limits.FILE_BYTES:,} bytes", file)
    sources = {str(file): read_text(file) for file in paths}
    if any(map(record_id, sources.values())):
        sources |= records_in(paths[0].parent)
    return sources


def parse_sources(sources: Mapping[str, str]) -> tuple[list[CueFile], list[Problem]]:
    """The cue files among the sources, each with its record if that is among them too."""
    records = [text for name, text in sources.items() if is_record(name)]
    parsed = [parse_file(name, text) for name, text in sources.items() if not is_record(name)]
    files = [with_record(file, records) for file, _ in parsed]
    return files, [problem for _, problems in parsed for problem in problems]


# Finding the record of a tuned file. They are paired by an id and not by name, so that either may be renamed.


def heading(release: str, tokens: int, record: str, record_name: str, refined: bool = False) -> str:
    """The words that open each tuned or `refined` file. `record` is the id."""
    verb, noun = ("Refined", "refining") if refined else ("Tuned", "tuning")
    done = f"{verb} by cuelang {release} on {tokens:,} tokens."
    return f"{done} The record of this {noun}, {record}, is in {record_name}."


def record_id(text: str) -> str:
    """The id that a cue file's heading quotes. It is empty if there is none."""
    found = HEADING.search(text.removeprefix("\ufeff"))
    return found["id"] if found else ""


def is_record(name: str) -> bool:
    return name.lower().endswith(RECORD_SUFFIX)


def records_in(folder: Path) -> dict[str, str]:
    """The text of each record by its path. One that cannot be read is left out, since the rules work without it."""
    records = {}
    for path in sorted(folder.glob(f"*{RECORD_SUFFIX}")):
        with suppress(FileError):
            records[str(path)] = read_text(path)
    return records


def with_record_beside(file: CueFile) -> CueFile:
    """For a file whose text did not come from the disk, as an editor's does not."""
    if not record_id(file.source.text):
        return file
    return with_record(file, records_in(Path(file.source.name).parent).values())


def with_record(file: CueFile, records: Iterable[str]) -> CueFile:
    """The file with the first of these texts that is its own record, if one is."""
    wanted = record_id(file.source.text)
    if not wanted:
        return file
    return replace(file, record=next((text for text in records if f'"{wanted}"' in text), ""))


# Following `use` lines to the files that they name.


class Finder:
    """Finds used files on the disk. `unsaved` has texts by path, which are taken in place of the disk's."""

    def __init__(self, unsaved: Mapping[str, str] | None = None) -> None:
        self.unsaved = {self.identity(name): text for name, text in (unsaved or {}).items()}

    def locate(self, user: str, path: str) -> str:
        """The name of the file that `path` means in the file called `user`."""
        joined = str(Path(user).parent / path)
        short = os.path.normpath(joined)  # another file, if `..` follows a link
        return short if self.identity(short) == self.identity(joined) else joined

    def identity(self, name: str) -> str:
        """The same for all names of one file."""
        return os.path.normcase(os.path.realpath(name))

    def read(self, name: str) -> str:
        if (text := self.unsaved.get(self.identity(name))) is not None:
            return text
        if Path(name).is_dir():
            raise FileError("this is a folder", name)
        return next(iter(read_sources(Path(name)).values()))


def with_used(files: Sequence[s.CueFile], finder: Finder | None = None) -> tuple[s.CueFile, ...]:
    """The files and all that they use, each once and after those that it uses.

    A `use` that cannot be followed becomes a `Broken` statement.
    """
    if not stated(files, s.Use):
        return tuple(files)
    return _Gathering(files, finder or Finder()).files()


def own_files(files: Iterable[s.CueFile]) -> list[s.CueFile]:
    """Those of the rule set itself, without the ones that it only uses."""
    return [file for file in files if not file.used]


class _Gathering:
    """Follows the `use` lines of some files. Its tables know each file by the finder's `identity` of it."""

    def __init__(self, given: Sequence[s.CueFile], finder: Finder) -> None:
        self.finder = finder
        self.given = {finder.identity(file.source.name): file for file in given}
        self.done: dict[str, s.CueFile] = {}
        self.open: dict[str, str] = {}  # the names of the files whose `use` lines are being followed
        self.reached: set[str] = set()  # the files that a `use` line names
        self.sizes: list[int] = []  # of the files that were read

    def files(self) -> tuple[s.CueFile, ...]:
        for key, file in self.given.items():
            if key not in self.done:
                self._add(key, file)
        # A tuned result is given together with copies of the files that it uses, which lie in other folders.
        # So the rule set's own files are those in the same folder as a file that nothing uses.
        homes = {Path(key).parent for key in self.given if key not in self.reached}
        own = {key for key, file in self.given.items() if not file.used and (not homes or Path(key).parent in homes)}
        return tuple(replace(file, used=key not in own) for key, file in self.done.items())

    def _add(self, key: str, file: s.CueFile) -> None:
        self.open[key] = file.source.name
        statements = tuple(self._followed(x) if isinstance(x, s.Use) else x for x in file.statements)
        del self.open[key]
        self.done[key] = replace(file, statements=statements)

    def _followed(self, node: s.Use) -> s.Use | s.Broken:
        try:
            return replace(node, file=self._follow(node.path, node.file))
        except CueError as error:
            return s.Broken(node.span, error.problems[0], (s.Head("use", None),))

    def _follow(self, word: s.Word, found: str) -> str:
        """Add the file that `word` names, and return its name. `found` is that name, if it is known already."""
        path = word.text.replace("\\", "/")
        if not path.lower().endswith(SUFFIX) or "\0" in path:
            hint = f'name one file, as in: use "common/bands{SUFFIX}"'
            raise mistake(word.span, f"only a file that ends in {SUFFIX} can be used", hint)
        name = found or self.finder.locate(word.span.source.name, path)
        key = self.finder.identity(name)
        if key in self.open:
            circle = [*list(self.open.values())[list(self.open).index(key) :], self.open[key]]
            hint = "move what they share to a file that uses none of them"
            raise mistake(word.span, f"this goes round in a circle: {' uses '.join(circle)}", hint)
        if key not in self.done:
            if max(len(self.open), len(self.sizes)) >= limits.USED_FILES:
                raise mistake(word.span, f"the limit is {limits.USED_FILES} used files")
            self._add(key, self.given.get(key) or self._read(name, word))
        self.reached.add(key)
        return self.done[key].source.name

    def _read(self, name: str, word: s.Word) -> s.CueFile:
        try:
            with file_errors(Path(name), "read"):
                text = self.finder.read(name)
        except FileError as error:
            hint = "the path is taken to start in the folder of this file"
            raise mistake(word.span, f"{name} cannot be used: {error.cause}", hint) from None
        self.sizes.append(len(text.encode(errors="replace")))
        if sum(self.sizes) > limits.FILE_BYTES:
            raise mistake(word.span, f"the used files together are over the limit of {limits.FILE_BYTES:,} bytes")
        return parse_file(name, text)[0]
