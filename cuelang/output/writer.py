"""The one way that results reach the disk.

A file is overwritten only if its digest shows that cuelang wrote it and nobody has changed it. A result that may have
been changed is kept under another name, and a file that never was a result is not touched. Commands call a `check_`
function before their work, so that a refusal costs nothing.
"""

import itertools
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from enum import StrEnum
from pathlib import Path

from cuelang.errors import FileError, Notice, file_errors
from cuelang.language.load import RECORD_SUFFIX, SUFFIX
from cuelang.output.atomic import Content, as_bytes, draft_of, spare_name, swapping
from cuelang.output.digests import (
    Store,
    add_to_kind,
    digest,
    digests_of_kind,
    is_edited,
    is_inside,
    read_manifest,
    write_manifest,
)

# The kinds of result that are saved as single files, and how to tell one that has no digest on record.


class Kind(StrEnum):
    MEASUREMENTS = "a table of measurements"
    SAMPLE = "a sample to code"
    PREDICTIONS = "a table of predictions"
    SCORES = "a table of results"
    LOOKUP = "a file of lookup tables"
    DOT = "a DOT tree"
    SVG = "an SVG tree"
    PICTURE = "a picture"
    REPORT = "a report"


# A result from another computer or an old release has no digest here. If it has these looks, it is renamed to make
# room for a new one, where any other file would stop the command. Looks never allow overwriting a file.
_LOOKS = {
    Kind.MEASUREMENTS: rb"\Arecording,speaker,label,phone,previous_phone,",
    Kind.SAMPLE: rb"\Adraw,recording,speaker,",
    Kind.PREDICTIONS: rb"\A.*\bclass,predicted,correct,.*\breasons\b",
    Kind.SCORES: rb"\A(name,strength,polarity,class,|by,group,tokens,accuracy,|true,predicted,tokens\s|path,question,"
    rb"|cue,set,unit,|topic,name,values,|topic,questions,|measure,explained\s|recording,speaker,word,start_s,end_s\s"
    rb"|by,group,words,|rank,cue,class,|cue,by,group,|figure,value,interval_low,|among,measure,unit,"
    rb"|measure,.*,speakers,tokens,mean,low,high,|by,group,tokens,speakers,shared,|cue,(aspect,)?measure,(set,)?unit,)",
    Kind.LOOKUP: rb"\A\{format: cuelang lookup tables",
    Kind.DOT: rb"\Adigraph tree \{\s+ordering=out,",
    Kind.SVG: rb"\A<svg [^>]*DejaVu Sans, sans-serif font-size=1[12] text-anchor=middle",
    Kind.PICTURE: rb"cuelang picture",
    Kind.REPORT: rb"<meta name=generator content=cuelang>",
}
_END_BYTES = 100_000  # read at each end of a file: a round number, far more than any of these marks needs


def looks_like(path: Path, *kinds: Kind) -> bool:
    """Whether the file seems to have begun as one of these, whichever separators and quotes it was saved with since."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_END_BYTES).removeprefix(b"\xef\xbb\xbf")
        file.seek(max(path.stat().st_size - _END_BYTES, file.tell()))  # a PDF names its maker at its end
        ends = (head + file.read()).translate(bytes.maketrans(b"\t;", b",,"), delete=b'"')
        return any(re.search(_LOOKS[kind], ends) for kind in kinds)
    return False


# The one way that results reach the disk.

UNFINISHED = ".unfinished-by-cuelang"  # an empty file that lies in a folder only while its files are being swapped
_KEPT_NAME = re.compile(r"\.edited-\d+(\.\w+)?$")


def check_file(path: Path, kind: Kind, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot take a file, is one of the run's `inputs`, or has anything but a result of `kind`."""
    with file_errors(path, "written"):
        if path.exists() and not path.is_file():
            raise FileError("this is a folder or a device; give a file's name", path)
        if path.exists() and any(each.is_file() and path.samefile(each) for each in inputs):
            raise FileError("this file is part of the corpus, so it is kept; choose another name", path)
        if _has_content(path) and not _was_result(path, kind):
            raise FileError(f"this is not {kind} that cuelang wrote, so it is kept; choose another name", path)
        _check_writable(path.parent)


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _was_result(path: Path, kind: Kind) -> bool:
    """Whether a file began as a result of this kind: one was saved under its name, or it looks like one, or it is."""
    digests = digests_of_kind(kind)
    return _digest_of_name(path) in digests or looks_like(path, kind) or not is_edited(path, digests)


def _digest_of_name(path: Path) -> str:
    return digest(bytes(path.resolve()))


def check_folder(folder: Path, names: Iterable[str] = ()) -> None:
    """Refuse a path that cannot be a folder, or in which a file of the user's has one of `names`."""
    with file_errors(folder, "written"):
        if folder.exists() and not folder.is_dir():
            raise FileError("this is a file, and a folder is needed", folder)
        _check_writable(folder)
        listed = read_manifest(folder)
        for name in names:
            if name not in listed and (folder / name).exists():
                raise FileError("cuelang did not write this file, so it is kept; choose another folder", folder / name)


def _check_writable(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir():
        raise FileError("this is a file, so nothing can be written inside it", nearest)
    if not os.access(nearest, os.W_OK):
        raise FileError("cannot be written: Permission denied", nearest)


def save_file(path: Path, content: Content, kind: Kind) -> list[Notice]:
    """Write one result. An earlier one in its place is replaced if it is untouched, and else renamed.

    Args:
        path: Where the result goes. A link is followed.
        content: Text, which is saved as UTF-8, or bytes.
        kind: What sort of result it is, so that predictions do not replace measurements.

    Example:
        >>> save_file(Path("tokens.csv"), text, Kind.MEASUREMENTS)
        [Notice(path='tokens.csv', message='... so it is kept as tokens.edited-1.csv')]
    """
    check_file(path, kind)
    data = as_bytes(content)
    if path.is_symlink():
        path = path.resolve()
    add_to_kind(kind, {digest(data), _digest_of_name(path)})
    notices = []
    with file_errors(path, "written"), draft_of(path, data) as draft:
        try:
            with swapping() as move:
                if _has_content(path) and is_edited(path, digests_of_kind(kind)):
                    kept = _free_name(path, "edited", path.suffix)
                    move(path, kept)
                    notices.append(_kept_as(path, kept))
                move(draft, path)
        except PermissionError:  # Windows locks a file that is open in Excel, and the work must not be lost
            spare = draft.rename(_free_name(path, "new", path.suffix))
            raise FileError(f"is locked or open in another program, so the result is in {spare.name}", path) from None
    return notices


def is_untouched(path: Path, kind: Kind) -> bool:
    """Whether the file is a result of this kind, just as cuelang wrote it."""
    with file_errors(path, "read"):
        # Its looks are asked first, since that spares reading most other files whole.
        return path.is_file() and looks_like(path, kind) and not is_edited(path, digests_of_kind(kind))


def discard(path: Path, kind: Kind) -> None:
    """Delete a file if it is an untouched result of this kind."""
    with file_errors(path, "deleted"):
        if path.is_file() and not is_edited(path, digests_of_kind(kind)):
            path.unlink()


class _LockedError(FileError):
    def __init__(self, path: Path) -> None:
        super().__init__("is locked or open in another program, so nothing was replaced", path)
        self.locked = path


def save_files(
    folder: Path,
    files: Mapping[str, Content],
    *,
    leave_edited: bool = False,
    remove: Collection[str] = (),
    users: Collection[str] = (),
) -> list[Notice]:
    """Write files into a folder whose manifest lists them. Nothing is replaced until all are on the disk.

    Args:
        folder: It is made if need be.
        files: The contents, by path below the folder.
        leave_edited: Leave a file with the user's changes in its place, and skip the new one. Otherwise it is renamed.
        remove: Files of an earlier run that must not stay.
        users: Files that carry over work of the user's. They count as edited from now on.

    Example:
        >>> save_files(Path("marks"), {"ann/1.TextGrid": text}, leave_edited=True)
        []
    """
    check_folder(folder)
    contents = {name: as_bytes(content) for name, content in files.items()}
    new = {name: set() if name in users else {digest(data)} for name, data in contents.items()}
    with file_errors(folder, "written"), ExitStack() as stack:
        before = read_manifest(folder)
        either = _joined(before, new)
        edited = [name for name in (*contents, *remove) if is_edited(folder / name, either.get(name, set()))]
        left = dict.fromkeys(edited if leave_edited else ())
        written = [name for name in contents if name not in left]
        removed = {name for name in remove if name not in left}
        notices = [_left(folder / name) for name in left]
        if not (written or removed):
            return notices

        drafts = {name: stack.enter_context(draft_of(folder / name, contents[name])) for name in written}
        # If the run is killed during the swap, the next one must know both the old files and the new for its own.
        write_manifest(folder, either)
        try:
            notices += _swap(folder, drafts, removed, set(edited))
        except PermissionError as error:  # Windows locks a file that is open elsewhere, and the work must not be lost
            write_manifest(folder, before)
            raise _LockedError(Path(error.filename or folder)) from None
        staying = {name: digests for name, digests in before.items() if name not in removed}
        write_manifest(folder, staying | {name: new[name] for name in written})
    return notices


def _joined(one: Store, other: Store) -> Store:
    return {name: one.get(name, set()) | other.get(name, set()) for name in {*one, *other}}


def _swap(folder: Path, drafts: Mapping[str, Path], removed: Collection[str], edited: Collection[str]) -> list[Notice]:
    """Move all the old files out, and only then the drafts in, so that the folder never holds files of two runs."""
    notices, rubbish = [], [folder / UNFINISHED]
    with draft_of(folder / UNFINISHED, "") as marker, swapping() as move:
        if not (folder / UNFINISHED).exists():
            move(marker, folder / UNFINISHED)
        for name in (*sorted(removed), *drafts):
            path = folder / name
            if not os.path.lexists(path):
                continue
            if name in edited:
                # It loses its ending, or it would still be read as one of the folder's rules.
                aside = _free_name(path, "edited", "")
                notices.append(_kept_as(path, aside))
            else:
                aside = spare_name(path.parent)
                rubbish.append(aside)
            move(path, aside)
        for name, draft in drafts.items():
            move(draft, folder / name)
    for path in rubbish:
        path.unlink(missing_ok=True)
    return notices


def was_set_aside(path: Path) -> bool:
    """Whether this is the name of a file that was renamed to make room for a result."""
    return bool(_KEPT_NAME.search(path.name))


def _kept_as(path: Path, kept: Path) -> Notice:
    return Notice(str(path), f"you may have edited this file, so the old one is kept as {kept.name}")


def _left(path: Path) -> Notice:
    return Notice(
        str(path), "you may have edited this file, so it is left as it is; to get a new one, delete it and run again"
    )


def _free_name(path: Path, word: str, ending: str) -> Path:
    """The first of `a.WORD-1.ENDING`, `a.WORD-2.ENDING` and so on that no file has."""
    names = (path.with_name(f"{path.name.removesuffix(ending)}.{word}-{i}{ending}") for i in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


# The folder of tuned rules: replaced whole, with no stale rule in it and no file of the user's lost.

_RULE_SUFFIXES = (SUFFIX, RECORD_SUFFIX, ".json")  # the rules, their record, and their models


def check_output(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder that cannot safely take tuned rules. `inputs` are the cue files and the corpus's paths."""
    check_folder(folder)
    with file_errors(folder, "read"):
        if not folder.exists():
            return
        for path in inputs:
            if path.exists() and folder.samefile(path.parent if _is_rule(path) else path):
                raise FileError("this is the folder that the input is read from; choose another with -o", folder)
        listed = read_manifest(folder)
        for path in sorted(folder.glob("*")):
            if _is_rule(path) and not path.name.startswith(".") and path.name not in listed:
                cause = "cuelang did not write this file, and it would be taken for part of the tuned rules"
                raise FileError(f"{cause}; move it, or choose another folder with -o", path)


def write_folder(folder: Path, files: Mapping[str, Content], inputs: Sequence[Path]) -> list[Notice]:
    """Put `files` in place of an earlier run's. Their names may have subfolders, as in `common/bands.cues`."""
    from filelock import FileLock

    with file_errors(folder, "written"):
        real = folder.resolve()
        for name in files:
            if not is_inside(name):
                raise FileError(f"'{name}' would lie outside this folder", folder)
            if (real / name).exists() and any(each.exists() and each.samefile(real / name) for each in inputs):
                raise FileError("this is where the input is read from; choose another folder with -o", folder / name)
        # The lock's file stays behind, and the next to write this folder may be another user.
        with FileLock(Path(tempfile.gettempdir()) / f"cuelang-{digest(bytes(real))}.lock", mode=0o666):
            check_output(folder, inputs)
            earlier_rules = (name for name in read_manifest(folder) if name.lower().endswith(_RULE_SUFFIXES))
            stale = [name for name in earlier_rules if name not in files]
            try:
                notices = save_files(folder, files, remove=stale)
            except _LockedError as error:
                spare = _free_name(real, "new", "")
                save_files(spare, files)
                raise FileError(
                    f"is locked or open in another program, so the result is in {spare}", error.locked
                ) from None
            subfolders = {parent for name in stale for parent in Path(name).parents[:-1]}
            for subfolder in sorted(subfolders, reverse=True):
                with suppress(OSError):  # it is not empty
                    (folder / subfolder).rmdir()
            return notices


def require_whole(folder: Path) -> None:
    """Refuse rules that a run was replacing when it was killed, since some of their files may be missing."""
    if os.path.lexists(folder / UNFINISHED):
        raise FileError("cuelang has not finished writing this folder; if it was stopped, run it again", folder)


def _is_rule(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX
