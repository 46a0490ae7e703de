"""Praat TextGrids. Long, short and chronological text are all one stream of numbers and quoted strings."""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import compress, islice, pairwise
from pathlib import Path

from cuelang.corpus.tiers import Annotation, FormatError, Interval, Tier
from cuelang.output.atomic import write_file
from cuelang.text import decode

# A token is a string or a number. Keys, `[3]` and `! comments` before it are passed over.
_KEYS = r'[^"!\[0-9.+-]*'
_COMMENT_OR_INDEX = r'(?:![^\r\n]*|\[[^\]"\n]*)'
_STRING_OR_NUMBER = r'"[^"]*(?:""[^"]*)*"|"|[^\s"!]*'  # the last branch cannot fail, so nothing backtracks
_TOKEN = re.compile(f"{_KEYS}(?:{_COMMENT_OR_INDEX}{_KEYS})*({_STRING_OR_NUMBER})")
_INTERVAL, _POINT = 3, 2  # how many tokens one entry has: its times and its label
_WIDTH = {'"IntervalTier"': _INTERVAL, '"TextTier"': _POINT}
_FILE_HEAD = 4  # tokens: the file's type and class, its start and its end. The number of tiers follows, if any do
_TIER_HEAD = 5  # tokens: the tier's class and name, its start and end, and the number of its entries
_BINARY = b"ooBinaryFile"
_IN_UTF_16 = 0xFFFF  # in a binary file, in place of a string's length


def read_textgrid(data: bytes, path: Path) -> list[Annotation]:
    if data.startswith(_BINARY):
        return [Annotation(list(_Binary(data).tiers()))]
    text = decode(data, str(path))
    tokens = _TOKEN.findall(text)
    while tokens and not tokens[-1]:
        tokens.pop()
    if len(tokens) < 2 or not tokens[0].startswith(('"ooTextFile', '"Praat chronological')):
        raise FormatError("not a TextGrid: it does not start as Praat's files do")
    try:
        return [_chronological(tokens) if "chronological" in tokens[0] else _by_tier(tokens)]
    except _MisplacedError as error:
        found = next(islice(_TOKEN.finditer(text), min(error.token, len(tokens) - 1), None))
        line = len(text[: found.start(1) + 1].splitlines())
        if error.token >= len(tokens):
            raise FormatError(f"cut short at line {line}") from None
        raise FormatError(
            f"line {line}: a time or a label is missing or malformed, or a quote inside a label is not doubled"
        ) from None


class _MisplacedError(Exception):
    """The token at this index is not what should stand there."""

    def __init__(self, token: int) -> None:
        self.token = token


def _by_tier(tokens: list[str]) -> Annotation:
    if tokens[1] != '"TextGrid"':
        raise FormatError(f"holds a {tokens[1][1:-1][:40]}, not a TextGrid")
    # Tiers are found by their class, not by the sizes announced, which editing by hand leaves stale.
    classes = compress(range(len(tokens) - 1), map(_WIDTH.__contains__, tokens))
    heads = [at for at in classes if tokens[at + 1][0] == '"']
    warnings: list[str] = []
    tiers = [_read_tier(tokens, head, stop, warnings) for head, stop in pairwise([*heads, len(tokens)])]
    if len(tokens) != _FILE_HEAD:
        (announced,) = _numbers(tokens, _FILE_HEAD, _FILE_HEAD + 1)
        if len(tiers) < announced:
            warnings.append(f"may be cut short: {announced:g} tiers announced, {len(tiers)} found")
    return Annotation(tiers, warnings=warnings)


def _read_tier(tokens: list[str], head: int, stop: int, warnings: list[str]) -> Tier:
    """The tier in the tokens from `head` up to `stop`."""
    width = _WIDTH[tokens[head]]
    (name,) = _strings(tokens, head + 1, head + 2)
    first = head + _TIER_HEAD
    _, xmax, announced = _numbers(tokens, head + 2, first)
    found = (stop - first) // width
    end = first + found * width
    times = [_numbers(tokens, first + i, end, width) for i in range(width - 1)]
    labels = _strings(tokens, first + width - 1, end, width)
    last_time = times[-1][-1] if found else None
    if found != announced:
        counts = f"tier '{name}': {announced:g} intervals announced, {found} found"
        if stop == len(tokens) and found < announced and (last_time is None or last_time < xmax):
            raise FormatError(f"cut short: {counts}")
        warnings.append(f"{counts}; all were read")
    if end != stop:
        raise _MisplacedError(stop - 1)
    if last_time is not None and last_time > xmax + 0.001:  # less is rounding
        warnings.append(f"tier '{name}' runs past its declared end (xmax = {xmax:g}); its own times are used")
    return Tier(name, times[0], times[1] if width == _INTERVAL else None, labels)


def _chronological(tokens: list[str]) -> Annotation:
    """The tiers' classes, names, starts and ends come first. Then each entry follows the number of its tier."""
    at = _FILE_HEAD
    heads = []
    while at < len(tokens) and tokens[at] in _WIDTH:
        heads.append((_strings(tokens, at + 1, at + 2)[0], _WIDTH[tokens[at]]))
        at += 4
    entries: list[list[tuple[list[float], str]]] = [[] for _ in heads]
    while at < len(tokens):
        number = _numbers(tokens, at, at + 1)[0]
        if number not in range(1, len(heads) + 1):
            raise _MisplacedError(at)
        tier = int(number) - 1
        _, width = heads[tier]
        label_at = at + width
        entries[tier].append((_numbers(tokens, at + 1, label_at), _strings(tokens, label_at, label_at + 1)[0]))
        at = label_at + 1
    return Annotation([_tier(name, width, listed) for (name, width), listed in zip(heads, entries, strict=True)])


def _tier(name: str, width: int, entries: list[tuple[list[float], str]]) -> Tier:
    ends = [times[1] for times, _ in entries] if width == _INTERVAL else None
    return Tier(name, [times[0] for times, _ in entries], ends, [label for _, label in entries])


def _numbers(tokens: list[str], start: int, stop: int, step: int = 1) -> list[float]:
    if stop > len(tokens):
        raise _MisplacedError(stop)
    try:
        return list(map(float, tokens[start:stop:step]))
    except ValueError:
        numbers = []
        for at in range(start, stop, step):
            try:
                numbers.append(float(tokens[at].replace(",", ".")))  # from a script run in a comma locale
            except ValueError:
                raise _MisplacedError(at) from None
        return numbers


def _strings(tokens: list[str], start: int, stop: int, step: int = 1) -> list[str]:
    if stop > len(tokens):
        raise _MisplacedError(stop)
    quoted = tokens[start:stop:step]
    # A lone quote is one that nothing closes.
    strings = [token[1:-1].replace('""', '"') for token in quoted if token[0] == '"' and token != '"']
    if len(strings) != len(quoted):
        raise _MisplacedError(next(at for at in range(start, stop, step) if tokens[at][0] != '"' or tokens[at] == '"'))
    return strings


class _Binary:
    """Praat's binary format has the same fields as its text. Each string follows its length."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, len(_BINARY)

    def tiers(self) -> Iterator[Tier]:
        if (kind := self._string(">B")) != "TextGrid":
            raise FormatError(f"holds a {kind}, not a TextGrid")
        _start, _end, has_tiers = self._take(">dd?")
        if not has_tiers:
            return
        for _ in range(int(self._take(">i")[0])):
            width, times = (_INTERVAL, ">dd") if self._string(">B") == "IntervalTier" else (_POINT, ">d")
            name = self._string(">H")
            _start, _end, count = self._take(">ddi")
            yield _tier(name, width, [(self._take(times), self._string(">H")) for _ in range(int(count))])

    def _bytes(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._data):
            raise FormatError("cut short: the binary TextGrid ends inside a tier")
        return self._data[self._at - count : self._at]

    def _take(self, layout: str) -> list[float]:
        return list(struct.unpack(layout, self._bytes(struct.calcsize(layout))))

    def _string(self, layout: str) -> str:
        length = int(self._take(layout)[0])
        if length != _IN_UTF_16:
            return self._bytes(length).decode("latin-1")
        text = b""
        for _ in range(int(self._take(layout)[0])):  # counts characters, and some take two units
            unit = self._bytes(2)
            text += unit
            if 0xD8 <= unit[0] <= 0xDB:  # the first of a surrogate pair
                text += self._bytes(2)
        return text.decode("utf-16-be", "replace")


def format_textgrid(tiers: Sequence[Tier], duration: float) -> str:
    """Praat's long text. Gaps between intervals are filled, and overlaps cut, as Praat demands."""
    span = span_of(tiers, duration)
    return joined_textgrid([format_tier(tier, *span) for tier in tiers], *span)


def span_of(tiers: Sequence[Tier], duration: float) -> tuple[float, float]:
    """Where a TextGrid of these tiers starts and ends."""
    start = min([0, *(min(tier.starts, default=0) for tier in tiers)])
    return float(start), float(max([duration, *(max(tier.ends or tier.starts, default=0) for tier in tiers)]))


def joined_textgrid(tiers: Sequence[str], start: float, end: float) -> str:
    """The file, from the `format_tier` of each of its tiers."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", f"xmin = {start}", f"xmax = {end}"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, text in enumerate(tiers, 1):
        lines += [f"    item [{number}]:", text]
    return "\n".join([*lines, ""])


def format_tier(tier: Tier, start: float, end: float) -> str:
    field = "\n" + " " * 12
    if tier.ends is None:
        kind, unit = "TextTier", "points"
        points = sorted(zip(map(float, tier.starts), tier.labels, strict=True))
        entries = [f"{field}number = {time}{field}mark = {_quoted(label)}" for time, label in points]
    else:
        kind, unit = "IntervalTier", "intervals"
        intervals = sorted(zip(map(float, tier.starts), map(float, tier.ends), tier.labels, strict=True))
        entries = [
            f"{field}xmin = {xmin}{field}xmax = {xmax}{field}text = {_quoted(label)}"
            for xmin, xmax, label in _tiled(intervals, start, end)
        ]
    lines = [f'class = "{kind}"', f"name = {_quoted(tier.name)}", f"xmin = {start}", f"xmax = {end}"]
    lines += [f"{unit}: size = {len(entries)}", *(f"{unit} [{at}]:{entry}" for at, entry in enumerate(entries, 1))]
    return " " * 8 + ("\n" + " " * 8).join(lines)


def write_textgrid(path: Path, tiers: Sequence[Tier], duration: float) -> None:
    write_file(path, format_textgrid(tiers, duration))


def _tiled(intervals: list[Interval], at: float, end: float) -> Iterator[Interval]:
    for start, stop, label in intervals:
        if start > at + 1e-9:
            yield at, start, ""
            at = start
        if stop > at:
            yield at, stop, label
            at = stop
    if end > at:
        yield at, end, ""


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
