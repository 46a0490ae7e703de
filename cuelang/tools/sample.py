"""A sample of tokens to code by hand, as a table and as TextGrids."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from cuelang.arrays import Ints
from cuelang.corpus.columns import Column, Numbers, Words, column_key
from cuelang.corpus.formats import read_annotations
from cuelang.corpus.formats.textgrid import format_textgrid
from cuelang.corpus.model import Corpus
from cuelang.corpus.roles import COPY, TO_CODE, split_name
from cuelang.corpus.tables.codes import DRAW, RESERVED, read_codes
from cuelang.corpus.tables.export import check_table, write_table
from cuelang.corpus.tables.sheets import as_text
from cuelang.corpus.textgrids import by_file_name, textgrid_of, tiers_for, word_tier
from cuelang.corpus.tiers import FormatError, Interval, Tier
from cuelang.errors import CuelangError, FileError, Notice
from cuelang.measures.run import Run
from cuelang.output.digests import is_edited, read_manifest
from cuelang.output.writer import Kind, check_folder, save_files
from cuelang.studies.inputs import CorpusLike, Cues, as_corpus, read_cues, studied_column, with_classes
from cuelang.tools.measure.table import Measurements, measure_corpus

_SAME = 1e-6  # in seconds: Praat saves times to 15 digits


@dataclass(frozen=True, eq=False)
class CodingSample:
    measured: Measurements  # of all the tokens that could have been drawn
    drawn: Ints  # positions in those, in the order of their drawing
    classes: Words  # of each of those
    code: str  # the name of the column and of the tier to fill in

    def summary(self) -> "SampleSummary":
        corpus = self.measured.corpus
        return SampleSummary(
            code=self.code,
            tokens=len(self.drawn),
            drawn_from=len(self.measured),
            classes=self.classes.take(self.drawn).counts(),
            speakers=corpus.speaker.take(self.measured.rows[self.drawn]).counts(),
            who=corpus.who,
        )

    def write(self, path: Path | str) -> list[Notice]:
        """Write the table. The codes and notes of a sample that is already there are carried over, with their rows."""
        path, measured, corpus = Path(path), self.measured, self.measured.corpus
        check_sample(path, corpus)
        filled = self._filled_in(path)
        order = np.full(len(measured), np.nan)
        order[self.drawn] = np.arange(len(self.drawn)) + 1
        kept = np.flatnonzero(np.any([order > 0, *(words.codes >= 0 for words in filled.values())], axis=0))
        columns: dict[str, Column] = {DRAW: as_text(Numbers(order))}
        # The corpus's own columns are left out: a copy of a tier's codes would contradict a later correction.
        others = {*map(column_key, [*corpus.columns, *filled]), *(column_key(f"given {c}") for c in corpus.columns)}
        for name, column in measured.columns.items():
            # Any other column of words would be read back as codes.
            if name in RESERVED or (isinstance(column, Numbers) and column_key(name) not in others):
                columns[name] = column
            if name == "end":
                columns |= filled
        return write_table(path, {name: column.take(kept) for name, column in columns.items()}, Kind.SAMPLE)

    def _filled_in(self, path: Path) -> dict[str, Words]:
        """The column of codes and any that the user added, for all the measured tokens."""
        rows, corpus = self.measured.rows, self.measured.corpus
        filled = {self.code: Words.unknown(len(rows))}
        if not (path.is_file() and path.stat().st_size):
            return filled
        try:
            codes = read_codes(path, corpus)
        except FormatError as error:
            raise FileError(f"{error}; it may hold codes, so it is kept: choose another name", path) from error
        measures = _measures(self.measured) - {column_key(self.code)}
        for name in codes.columns:
            if column_key(name) in measures:
                continue
            lines, phones = codes.of_phones(name)
            words, column = as_text(codes.columns[name]), np.full(len(corpus), -1)
            column[phones] = words.codes[lines]
            rows_disagree = (column[phones] != words.codes[lines]).any()  # a later one overwrote an earlier one
            if codes.placed.lost or rows_disagree or not np.isin(phones, rows).all():
                cause = "has codes that do not fit these tokens, so it is kept as it is; choose another name"
                raise FileError(cause, path)
            filled[self.code if column_key(name) == column_key(self.code) else name] = Words(column[rows], words.names)
        return filled

    def write_textgrids(self, folder: Path | str) -> list[Notice]:
        """Write a TextGrid for each recording with a token. One that was filled in only gains the new tokens."""
        folder, corpus = Path(folder), self.measured.corpus
        rows = np.sort(self.measured.rows[self.drawn])

        def tiers_of(phones: Ints) -> Iterator[Tier]:
            own = rows[slice(*rows.searchsorted([phones[0], phones[-1] + 1]))]
            words = corpus.context["word"].take(own).tolist() if "word" in corpus.context else [None] * len(own)
            named = zip((label or "?" for label in corpus.label.take(own).tolist()), words, strict=True)
            labels = Words.of(f"{label} in {word}" if word else label for label, word in named)
            yield word_tier(TO_CODE, corpus, own, labels)
            yield word_tier(self.code, corpus, own, Words.unknown(len(own)))

        names = set(corpus.recording.take(rows).counts())
        grids = {name: own for name, own in by_file_name(corpus).items() if own[0].name in names}
        check_folder(folder)
        listed = read_manifest(folder)
        earlier = {name: _read_sample(folder / name) for name in {*listed, *grids} if (folder / name).is_file()}
        edited = {name for name in earlier if is_edited(folder / name, listed.get(name, set()))}
        texts: dict[str, bytes] = {}
        for name, recordings in grids.items():
            if name not in edited:
                texts[name] = textgrid_of(corpus, recordings, tiers_of)
                continue
            tiers = _extended(earlier[name], tiers_for(corpus, recordings, tiers_of))
            if tiers != earlier[name]:
                texts[name] = format_textgrid(tiers, recordings[0].duration).encode()
        return save_files(folder, texts, remove=earlier.keys() - grids.keys() - edited, users=edited)


@dataclass(frozen=True)
class SampleSummary:
    code: str
    tokens: int
    drawn_from: int
    classes: dict[str, int]
    speakers: dict[str, int]
    who: str  # what to call one of them


def check_sample(path: Path, corpus: Corpus) -> None:
    """The table may lie in the corpus's folder, and so be one of its files."""
    check_table(path, replace(corpus, files=()), Kind.SAMPLE)


def sample_corpus(
    corpus: CorpusLike,
    size: int,
    tokens: str | None = None,
    *,
    code: str | None = None,
    cues: Cues | None = None,
    add: Sequence[str] = (),
    run: Run = Run(),
) -> CodingSample:
    """Draw tokens to code by hand, evenly over classes and speakers. A larger sample holds every smaller one.

    Args:
        corpus: Folders or recordings, or what `read_corpus` made of them.
        size: How many tokens. If there are fewer, all are drawn.
        tokens: Which phones, as after `of` in a study. By default those of `cues`, or else stops before a vowel.
        code: The column and the tier to fill in. By default the one that `cues` predict, or else "code".
        cues: A rule set. Its classes, if they are known, take the place of the phones in the draw.
        add: More columns, as in `measure_corpus`.
        run: The cores, cache and progress callback to use.

    Example:
        >>> cuelang.sample_corpus("corpus", 30, code="released").write("sample.csv")
    """
    if size < 1:
        raise CuelangError("a sample needs at least one token")
    files = None if cues is None else read_cues(cues)
    corpus = as_corpus(corpus)
    measured = measure_corpus(with_classes(files, corpus) if files else corpus, tokens, run=run, cues=files, add=add)
    rows, classes = measured.rows, measured.classes
    studied = studied_column(files) if files else None
    if studied and (classes.codes < 0).any():  # these classes are what is to be coded
        code, classes = code or studied, corpus.phone.take(rows)
    code = (code or "code").strip()
    check_code_name(code, _measures(measured))
    return CodingSample(measured, drawn_evenly(corpus, rows, classes, size), classes, code)


def check_code_name(code: str, measures: Collection[str]) -> None:
    """`measures` has the keys of the measured columns."""
    if column_key(code) in {*measures, *RESERVED, TO_CODE, COPY, ""} or split_name(code).speaker:
        raise CuelangError(
            f"'{code}' cannot name the codes, as a column or tier already has that name; give --code another name"
        )


def drawn_evenly(corpus: Corpus, rows: Ints, classes: Words, size: int) -> Ints:
    """Positions in `rows`, in the order of their drawing."""
    speakers = corpus.speaker if corpus.speaker.names else corpus.recording
    order = shuffled(corpus, rows)
    return order[list(_evenly(classes.codes[order], speakers.codes[rows][order], size))]


def _measures(measured: Measurements) -> set[str]:
    """The keys of a table's columns that cuelang made, and did not take from the corpus."""
    return set(map(column_key, measured.columns)) - set(map(column_key, measured.corpus.columns))


def shuffled(corpus: Corpus, rows: Ints) -> Ints:
    """An order for the tokens. A token's turn depends on nothing but the token, so it is the same on every computer."""
    names = [PurePosixPath(name or "").name for name in corpus.recording.take(rows).tolist()]
    keys = (f"{name} {start:.3f}".encode() for name, start in zip(names, corpus.start[rows].tolist(), strict=True))
    lots = np.array([int.from_bytes(hashlib.sha256(key).digest()[:7]) for key in keys])  # seven bytes fit an int64
    return lots.argsort(kind="stable")


def _evenly(classes: Ints, speakers: Ints, size: int) -> Iterator[int]:
    """The tokens to draw. The classes take turns, and each takes from the speaker who has given it least.

    Among equals, that is the speaker who has given least in all. A speaker's tokens of a class come in their order.
    """
    classes, speakers = (np.unique(codes, return_inverse=True)[1] for codes in (classes, speakers))
    class_count, speaker_count = int(classes.max()) + 1, int(speakers.max()) + 1
    cells = classes * speaker_count + speakers
    queue = cells.argsort(kind="stable")  # the tokens, by class and then by speaker
    # These three have a row for each class and a column for each speaker.
    counts = np.bincount(cells, minlength=class_count * speaker_count).reshape(class_count, speaker_count)
    first_in_queue = counts.cumsum().reshape(counts.shape) - counts
    given = np.zeros(counts.shape, int)
    given_in_all = np.zeros(speaker_count, int)
    lots = np.random.RandomState(0).permutation(speaker_count)  # to break ties; this generator never changes
    left = min(size, len(cells))
    while left:
        for kind in np.flatnonzero((given < counts).any(axis=1))[:left].tolist():
            able = np.flatnonzero(given[kind] < counts[kind])
            speaker = able[np.lexsort((lots[able], given_in_all[able], given[kind, able]))[0]]
            yield int(queue[first_in_queue[kind, speaker] + given[kind, speaker]])
            given[kind, speaker] += 1
            given_in_all[speaker] += 1
            left -= 1


def _read_sample(path: Path) -> list[Tier]:
    try:
        tiers = read_annotations(path)[0].tiers if path.suffix == ".TextGrid" else []
    except FormatError as error:
        raise FileError(f"{error}; it may hold codes, so mend it or choose another folder", path) from error
    if not any(split_name(tier.name).bare == TO_CODE for tier in tiers):
        raise FileError("this is not part of a sample; give the sample a folder of its own", path)
    return tiers


def _extended(old: list[Tier], new: list[Tier]) -> list[Tier]:
    """The user's tiers, with each new interval that meets no label of theirs, and any new tier."""
    fresh = {tier.name: tier for tier in new}
    tiers = []
    for tier in old:
        other = fresh.pop(tier.name, None)
        tiers.append(_with_intervals_of(tier, other) if other and tier.ends is not None else tier)
    return [*tiers, *fresh.values()]


def _with_intervals_of(tier: Tier, other: Tier) -> Tier:
    own = list(tier.intervals())
    added = [interval for interval in other.intervals() if not any(_stands_in_the_way(each, interval) for each in own)]
    if not added:
        return tier
    # An empty stretch that gets a new interval is dropped; the gaps around that are filled when the file is written.
    kept = [
        (start, end, label)
        for start, end, label in own
        if label or not any(start < new_end and end > new_start for new_start, new_end, _ in added)
    ]
    return Tier.of_intervals(tier.name, sorted(kept + added))


def _stands_in_the_way(own: Interval, new: Interval) -> bool:
    """Whether a user's interval has a label within the new one's time, or is that very interval."""
    (start, end, label), (new_start, new_end, _) = own, new
    overlaps = start < new_end - _SAME and end > new_start + _SAME
    return (overlaps and label != "") or abs(start - new_start) + abs(end - new_end) < _SAME
