"""Audio files: what their headers say, and windows of one channel."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile

from cuelang.arrays import Floats
from cuelang.corpus.model import Recording
from cuelang.errors import CorpusError

_LOSSY = ("MPEG_LAYER_I", "MPEG_LAYER_II", "MPEG_LAYER_III", "VORBIS", "OPUS")
# These three are round numbers of seconds, and generous ones.
_SHORT_S = 60  # a lossy file up to this long is decoded whole
_RUN_UP_S = 1  # how long before a window the decoding of a longer one starts
_LAST_PAGE_S = 10  # what the last page of an Ogg file may hold
_MOST_OF_FILE = 0.6  # from this share on, it is quicker to decode a FLAC file whole
_STDERR = threading.Lock()
_WIDE_BAND = 12_000  # in Hz: lower sampling rates lose the peak of a dental burst
_ANNOUNCED = re.compile(r"(?:data|SSND) *: *(\d+) \(should be (\d+)\)")  # libsndfile's note of a wrong size
_STREAMED = 0x7FFF0000  # sizes from here up mean "not known yet" in audio written to a pipe


@dataclass(frozen=True)
class Header:
    rate: int
    channels: int
    duration: float
    warnings: tuple[str, ...]
    is_mp3: bool = False
    delay: int = 0  # how many samples lie before time zero


class AudioFile:
    """An open audio file. Channels are never mixed."""

    def __init__(self, path: Path, file: soundfile.SoundFile, channel: int, delay: int) -> None:
        self._file, self._channel, self._delay = file, channel, delay
        self.rate: int = file.samplerate
        self.duration: float = (file.frames - delay) / self.rate
        self._whole: Floats | None = None
        if not file.seekable():
            stat = path.stat()
            self._whole = _decoded(path, stat.st_size, stat.st_mtime_ns)
        elif file.subtype in _LOSSY and file.frames <= _SHORT_S * self.rate:
            self._whole = file.read(dtype="float32", always_2d=True)

    def read_channels(self, start_s: float, end_s: float) -> Floats:
        """A (samples, channels) array, with zeros outside the file."""
        first, last = (round(time * self.rate) + self._delay for time in (start_s, end_s))
        window = np.zeros((max(last - first, 0), self._file.channels), np.float32)
        low, high = max(first, 0), min(last, self._file.frames)
        if low < high:
            inside = window[low - first : high - first]
            if self._whole is None and self._file.subtype not in _LOSSY:
                self._file.seek(low)
                self._file.read(out=inside)
            else:
                part = self._decode(low, high) if self._whole is None else self._whole[low:high]
                inside[: len(part)] = part
        return window

    def _decode(self, low: int, high: int) -> Floats:
        """A lossy decoder needs what came before, so it starts early and its first output is dropped."""
        # A seek into the last page of an Ogg Vorbis file lands in the wrong place.
        early = min(low - round(_RUN_UP_S * self.rate), self._file.frames - _LAST_PAGE_S * self.rate)
        early = max(early, 0)
        with _without_decoder_messages() if self._file.format == "MP3" else nullcontext():
            self._file.seek(early)
            samples: Floats = self._file.read(high - early, dtype="float32", always_2d=True)
        return samples[low - early :]

    def read_samples(self, start_s: float, end_s: float) -> Floats:
        """The recording's channel from sample `round(start_s * rate)` up to `round(end_s * rate)`."""
        return np.ascontiguousarray(self.read_channels(start_s, end_s)[:, self._channel])


@lru_cache(maxsize=2)
def _decoded(path: Path, size: int, modified: int) -> Floats:
    """All of a file that allows no seeking, such as GSM. It is kept until the file's size or date changes."""
    with _opened(path) as file:
        samples: Floats = file.read(file.frames, dtype="float32", always_2d=True)
    return samples


@contextmanager
def _without_decoder_messages() -> Iterator[None]:
    """After a seek, the MP3 decoder prints errors about the very frames that are dropped."""
    if sys.__stderr__ is None:
        yield
        return
    with _STDERR, Path(os.devnull).open("wb") as nowhere:
        kept = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        # As bytes, a name opens even if it is not in the system's encoding.
        with soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path)) as file:
            yield file
    except soundfile.SoundFileError as error:
        raise CorpusError(_why_unreadable(path), path) from error


@contextmanager
def open_sound(path: Path, channel: int = 0, delay: int = 0) -> Iterator[AudioFile]:
    with _opened(path) as file:
        yield AudioFile(path, file, channel, delay)


@contextmanager
def open_audio(recording: Recording) -> Iterator[AudioFile]:
    with _opened(recording.audio) as file:
        if file.samplerate != recording.rate or file.channels <= recording.channel:
            raise CorpusError("changed since the corpus was opened; run again", recording.audio)
        yield AudioFile(recording.audio, file, recording.channel, recording.delay)


def read_samples(recording: Recording, start_s: float, end_s: float) -> Floats:
    is_most_of_file = start_s >= 0 and end_s <= recording.duration < (end_s - start_s) / _MOST_OF_FILE
    if is_most_of_file and recording.audio.suffix == ".flac" and (whole := _whole_flac(recording)) is not None:
        return np.ascontiguousarray(whole[round(start_s * recording.rate) : round(end_s * recording.rate)])
    with open_audio(recording) as sound:
        return sound.read_samples(start_s, end_s)


def _whole_flac(recording: Recording) -> Floats | None:
    """The recording's channel, or None if anything is amiss, which libsndfile is then left to explain.

    miniaudio takes three fifths of libsndfile's time, but it passes over a damaged frame without a word. Only the
    length of the whole file shows that, so it is never asked for a part.
    """
    import miniaudio

    try:
        sound = miniaudio.flac_read_f32(recording.audio.read_bytes())
    except (OSError, miniaudio.DecodeError):
        return None
    is_whole = sound.num_frames == round(recording.duration * recording.rate)
    if not is_whole or sound.sample_rate != recording.rate or sound.nchannels <= recording.channel:
        return None
    return np.frombuffer(sound.samples, np.float32)[recording.channel :: sound.nchannels]


def read_header(path: Path) -> Header:
    with _opened(path) as file:
        rate, duration = file.samplerate, file.frames / file.samplerate
        if not file.frames:
            has_data = path.stat().st_size > 1024
            cause = "its header says no samples though the file has data; repair it with sox --ignore-length"
            raise CorpusError(cause if has_data else "holds no samples", path)
        warnings = []
        if file.format == "FLAC":
            file.seek(file.frames - 1)  # fails if the file is cut short
        elif any(int(found) < int(said) < _STREAMED for said, found in _ANNOUNCED.findall(file.extra_info)):
            warnings.append(f"cut short: the audio stops at {duration:.2f} s, before its header says")
        if file.subtype in _LOSSY:
            warnings.append(
                "lossy audio: programs differ on where it starts, so the labels may be off by as much as a VOT; "
                "use the WAV file that was annotated"
            )
        if rate < _WIDE_BAND:
            warnings.append(f"holds nothing above {rate / 2000:g} kHz: its burst spectra are not comparable to others")
        return Header(rate, file.channels, duration, tuple(warnings), file.format == "MP3")


def _why_unreadable(path: Path) -> str:
    try:
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    if not head:
        return "the file is empty"
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer (a placeholder), not audio: to fetch the audio, run `git lfs pull`"
    if head.startswith(b"NIST") and b"shorten" in head:
        return "shorten-compressed SPHERE: convert it with sph2pipe or ffmpeg"
    if head.startswith((b"RIFF", b"fLaC", b"FORM")):
        return "the audio is damaged or cut short"
    return "not an audio format that cuelang reads: convert it to WAV with ffmpeg"
