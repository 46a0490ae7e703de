"""The results of analyses on disk, one file a recording. An entry that is damaged or stale is as good as none."""

import hashlib
import json
import os
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

from cuelang.arrays import Floats, Ints
from cuelang.corpus.model import Recording
from cuelang.output.atomic import write_file

# An analysis reads audio and gives an array with an entry for each token. Its results are cached by recording.


@dataclass(frozen=True)
class Analysis:
    """A function that reads audio, with all that its cached results depend on. `analysis` makes one."""

    function: Callable[..., Floats]
    settings: tuple[str, ...] = ()  # those that it reads, and so those that its results are kept by
    pooled: bool = False  # takes a Batch of many excerpts, not one Excerpt
    by_speaker: bool = False  # reads `Batch.voice`, so that its results depend on the speaker's other recordings
    source: str | None = None  # a digest of the file that defines it; without one, nothing is cached
    arguments: tuple[Hashable, ...] = ()

    def given(self, *arguments: Hashable) -> "Analysis":
        """The same analysis with further arguments for its function. Their `repr` must tell them apart."""
        return replace(self, arguments=arguments)

    def key(self, settings: Mapping[str, float]) -> str:
        read = [settings.get(name) for name in self.settings]
        return digest(repr((self.function.__qualname__, self.source, self.arguments, read)).encode())

    def __reduce__(self) -> tuple[Any, ...]:
        """Send it to a worker by name, if the worker can import it.

        A copy would not equal the analysis that other analyses call there, and so would be run a second time.
        """
        module, name = self.function.__module__, self.function.__qualname__
        if module != "__main__" and getattr(sys.modules.get(module), name, None) == self.given():
            return _imported, (module, name, self.arguments)
        return Analysis, tuple(vars(self).values())


def _imported(module: str, name: str, arguments: tuple[Hashable, ...]) -> Analysis:
    found: Analysis = getattr(import_module(module), name)
    return found.given(*arguments)


def analysis(*settings: str, **traits: Any) -> Callable[[Callable[..., Floats]], Analysis]:
    """Make a cached analysis of a function from an `Excerpt` to floats, tokens first.

    Args:
        settings: The names of the settings that it reads. Its results are cached by their values.
        traits: Fields of `Analysis`, such as `pooled`.

    Example:
        >>> cached_by_window = cuelang.analysis("window")  # a decorator
    """

    def define(function: Callable[..., Floats]) -> Analysis:
        file = Path(function.__code__.co_filename)
        return Analysis(function, settings, source=digest(file.read_bytes()) if file.is_file() else None, **traits)

    return define


def digest(*parts: bytes) -> str:
    return hashlib.blake2b(b"\0".join(parts), digest_size=12).hexdigest()


@cache
def code_version() -> str:
    """Changes with any of the code or the weights between an audio file and an analysis's result."""
    package = Path(__file__).parents[1]
    patterns = "acoustics/*.py", "acoustics/*.npz", "measures/*.py", "corpus/audio.py"
    files = [file for pattern in patterns for file in package.glob(pattern)]
    return digest(*(file.read_bytes() for file in sorted(files)))


# The results of analyses on disk, one file a recording. An entry that is damaged or stale is as good as none.

SUFFIX = ".measured"
# These sizes are round numbers.
MOST_PARTS = 64  # in one entry; those measured longest ago make room
PIECES, PIECE_BYTES = 16, 4096  # of an audio file, that are read to recognize it


class Part(NamedTuple):
    """One analysis of some of a recording's phones."""

    tokens: Ints  # increasing, counted from the recording's first phone
    values: Floats


def cache_folder() -> Path:
    return Path(os.environ.get("CUELANG_CACHE") or user_cache_path("cuelang", appauthor=False))


def cache_files() -> list[Path]:
    """Only what cuelang wrote, drafts of killed runs included: the folder may hold other things."""
    shard = "[0-9a-f]" * 2
    patterns = f"{shard}/{shard * 12}{SUFFIX}", f"{shard}/.{shard * 16}.part"
    return [path for pattern in patterns for path in cache_folder().glob(pattern)]


def audio_stamp(recording: Recording) -> str:
    """The file's size, its date, and a checksum of all its bytes or, if it is long, of pieces spread through it.

    The checksum tells files apart that were given one date, as by an archive. Inodes and times of
    change would not do: they mean other things on Windows and on network disks.
    """
    try:
        with recording.audio.open("rb", buffering=0) as file:
            stat = os.fstat(file.fileno())
            if stat.st_size <= PIECES * PIECE_BYTES:
                checksum = zlib.crc32(file.readall())
            else:
                checksum = 0
                for piece in range(PIECES):
                    file.seek(piece * (stat.st_size - PIECE_BYTES) // (PIECES - 1))
                    checksum = zlib.crc32(file.read(PIECE_BYTES), checksum)
    except OSError:
        return "missing"
    return f"{stat.st_size} {stat.st_mtime_ns} {checksum} {recording.channel} {recording.delay}"


class Entry:
    """One recording's file in the cache: a checksum of four bytes, a line of JSON listing the parts, and the arrays."""

    def __init__(self, folder: Path, recording: Recording) -> None:
        name = digest(os.fsencode(recording.audio.absolute()), b"%d" % recording.channel)
        self._path = folder / f"{name[:2]}/{name}{SUFFIX}"
        # Taken before the audio is read, so that an edit during the run makes the entry stale.
        self._stamp = f"{audio_stamp(recording)} {code_version()} {np.__version__}".encode()

    def read(self) -> dict[str, Part]:
        try:
            data = self._path.read_bytes()
        except OSError:
            return {}
        if data[:4] != self._checksum(data[4:]):
            return {}
        at = data.index(b"\n", 4) + 1
        parts = {}
        for key, kind, shape, size in json.loads(data[4:at]):
            tokens = np.frombuffer(data, "<i4", shape[0], at)
            values = np.frombuffer(data, kind, size, at + tokens.nbytes).reshape(shape)
            parts[key] = Part(tokens, values)
            at += tokens.nbytes + values.nbytes
        return parts

    def add(self, measured: list[tuple[str, Part]]) -> None:
        """Add these parts. If two runs add at once, one may lose its parts, and will measure them again later."""
        parts = self.read()
        by_key = defaultdict(list)
        for key, new in measured:
            by_key[key].append(new)
        for key, pieces in by_key.items():
            if key in parts:
                pieces.append(parts.pop(key))
            parts[key] = _merged(pieces)
        kept = list(parts.items())[-max(MOST_PARTS, len(measured)) :]
        listing = [(key, part.values.dtype.str, part.values.shape, part.values.size) for key, part in kept]
        arrays = (array.tobytes() for _, part in kept for array in (part.tokens.astype("<i4"), part.values))
        body = b"".join([json.dumps(listing).encode(), b"\n", *arrays])
        write_file(self._path, self._checksum(body) + body)

    def _checksum(self, body: bytes) -> bytes:
        return zlib.crc32(body, zlib.crc32(self._stamp)).to_bytes(4)


def _merged(parts: list[Part]) -> Part:
    """Where several have a token, the first counts."""
    if len(parts) == 1:
        return parts[0]
    tokens, first = np.unique(np.concatenate([part.tokens for part in parts]), return_index=True)
    return Part(tokens, np.concatenate([part.values for part in parts])[first])
