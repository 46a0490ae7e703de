"""What was found in a corpus, measured in it, or drawn from it, for the terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cuelang.api.cache import CacheUse
from cuelang.corpus.model import FileUse, SpeakerSource, TierUse
from cuelang.measures.settings import HIGHEST, HIGHEST_OF_FRICATIVES
from cuelang.tools.describe import ColumnSummary, CorpusSummary, LabelCount
from cuelang.tools.measure.summary import Summary
from cuelang.tools.sample import SampleSummary
from cuelang.views.tables import left_out, table_view
from cuelang.wording import counted, some, tallied

# What was found in a corpus, for the terminal.

_MOST_LABELS = 40  # of one class: more than most languages have
_SAY_WHO = "say who speaks with --speakers folder, name, file or one"


def corpus_view(summary: CorpusSummary, every_file: bool = False) -> Group:
    sections = [
        _section("Corpus", _overview(summary)),
        _section("Tiers", ((tier.name or "(no name)", _tier(tier, summary.recordings)) for tier in summary.tiers)),
        _section(f"Labels, read as {summary.phone_set}", _labels(summary.labels)),
        _section("Columns for cues", ((column.name, _column(column, summary.rows)) for column in summary.columns)),
        _section("Files", _files(summary)),
        _lines("Warnings", [f"{notice.path}: {notice.message}" for notice in summary.warnings]),
    ]
    if every_file:
        sections.append(_lines("Every file", list(map(_fate, summary.files))))
    spaced = [part for section in sections if section for part in (section, Text())]
    return Group(*spaced[:-1])


def _fate(file: FileUse) -> str:
    fate = file.detail if file.used else f"skipped: {file.detail}"
    return "; ".join([f"{file.path}: {fate}", *(warning for warning in file.warnings if warning != file.detail)])


def _section(title: str, rows: Iterable[tuple[str, str]]) -> RenderableType | None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", overflow="fold", max_width=30)
    table.add_column(overflow="fold")
    for name, value in rows:
        table.add_row(_text(name), _text(value))
    return Group(Text(title, "bold"), Padding(table, (0, 2), expand=False)) if table.row_count else None


def _lines(title: str, lines: list[str]) -> RenderableType | None:
    return Group(Text(title, "bold"), Padding(Group(*map(_text, lines)), (0, 2), expand=False)) if lines else None


def _text(text: str) -> Text:
    """A label may hold control characters, which a terminal would obey."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in text))


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _overview(summary: CorpusSummary) -> Iterator[tuple[str, str]]:
    if summary.recordings:
        seconds = summary.duration_s
        length = f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
        rates = ", ".join(f"{rate / 1000:g}" for rate in summary.sampling_rates)
        yield "recordings", f"{summary.recordings:,} ({length} at {rates} kHz)"
    if not summary.speakers:
        yield "speakers", f"unknown; {_SAY_WHO}" if summary.recordings else "unknown: the table has no `speaker` column"
    else:
        lacking = f"; unknown for {summary.rows_without_speaker:,} rows" if summary.rows_without_speaker else ""
        grounds = f", from {' and '.join(summary.speakers_from)}" if summary.speakers_from else ""
        yield "speakers", f"{len(summary.speakers):,} ({some(summary.speakers, 4)}){grounds}{lacking}"
        if SpeakerSource.FOLDERS in summary.speakers_from:
            yield "", f"each folder was taken for one speaker; if that is wrong, {_SAY_WHO}"
    yield "phones and pauses" if summary.recordings else "tokens", f"{summary.rows:,}"
    if summary.recordings or summary.stops_before_vowels:
        places = summary.stops_before_vowels
        yield "stops before a vowel", f"{sum(places.values()):,} ({_counts(places)})" if places else "none"
    if summary.marked:
        yield "marks", _counts(summary.marked)
    if summary.skipped:
        yield "left out", _counts(summary.skipped)


def _tier(tier: TierUse, recordings: int) -> str:
    return tier.role + (f" (in {tier.recordings:,} of {recordings:,})" if tier.recordings < recordings else "")


def _labels(labels: list[LabelCount]) -> Iterator[tuple[str, str]]:
    by_kind = defaultdict(list)
    for found in labels:
        reading = f" [{found.ipa}]" if found.ipa not in (None, found.label) and found.kind != "pause" else ""
        label = found.label or ("(empty)" if found.kind == "pause" else "(not labelled)")
        by_kind[found.kind].append(f"{label}{reading} {found.count:,}")
    return ((kind, some(entries, _MOST_LABELS)) for kind, entries in by_kind.items())


def _column(column: ColumnSummary, rows: int) -> str:
    if not column.known:
        return "unknown throughout"
    if column.unit is None:
        values = some(map(str, column.values), 6)
    else:
        values = f"{column.values[0]:g} to {column.values[1]:g} {column.unit}".strip()
    return values + (f" (unknown for {rows - column.known:,} of {rows:,})" if column.known < rows else "")


def _files(summary: CorpusSummary) -> Iterator[tuple[str, str]]:
    by_fate = defaultdict(list)
    for file in summary.files:
        by_fate[not file.used, file.detail].append(file.path)
    for (skipped, detail), paths in sorted(by_fate.items()):
        if skipped:
            yield f"{len(paths):,} skipped", f"{detail}: {some((Path(path).name for path in paths), 2)}"
        else:
            yield f"{len(paths):,} used", detail


# What `cuelang measure` wrote, and what the cache holds.


def measure_view(summary: Summary, written: Sequence[Path], textgrids: Path | None = None) -> RenderableType:
    counts = {"token": summary.tokens, "recording": summary.recordings, summary.who: summary.speakers}
    measured = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    parts: list[RenderableType] = [f"Measured {measured}."]
    if summary.bursts:
        parts.append(f"Bursts: {', '.join(_bursts(source, count) for source, count in summary.bursts.items())}.")
    parts.append(_band(summary.band))
    if summary.dropped:
        parts.append(left_out(summary.dropped))
    for table in summary.tables():
        parts += ["", table_view(table)]
    if written:
        parts += ["", f"Wrote {' and '.join(map(str, written))}"]
    if textgrids:
        parts.append(
            f"The TextGrids are in {textgrids}. Correct them in Praat, then name that folder after the corpus."
        )
    return Group(*parts)


def _band(band: dict[str, float]) -> str:
    usual, wide = band[HIGHEST], band.get(HIGHEST_OF_FRICATIVES, band[HIGHEST])
    if wide == usual:
        return f"Spectra were measured up to {usual / 1000:g} kHz."
    return (
        f"Spectra were measured up to {wide / 1000:g} kHz in fricatives and affricates, "
        f"and up to {usual / 1000:g} kHz in other phones."
    )


def _bursts(source: str, count: int) -> str:
    return f"{count:,} from the {source}" if source.endswith("tier") else f"{count:,} {source}"


def cache_view(use: CacheUse, cleared: bool) -> str:
    what = f"the measurements of {counted(use.recordings, 'recording')} ({use.size / 1e6:.1f} MB)"
    return f"Deleted {what} from {use.folder}" if cleared else f"{use.folder} holds {what}"


# What `cuelang measure --sample` drew, and what to do with it.


def sample_view(summary: SampleSummary, output: Path, textgrids: Path | None) -> RenderableType:
    lines = [f"Drew {summary.tokens:,} of {counted(summary.drawn_from, 'token')}: {tallied(summary.classes, 12)}."]
    counts = list(summary.speakers.values())
    if len(counts) == 1:
        lines.append(f"They are from 1 {summary.who}.")
    elif counts:
        each = f"{min(counts):,} to {max(counts):,}" if min(counts) < max(counts) else f"{counts[0]:,}"
        lines.append(f"They are from {counted(len(counts), summary.who)}, {each} from each.")
    lines += ["", f"Fill in the column '{summary.code}' of {output}"]
    if textgrids:
        lines.append(f"or, in Praat, the tier '{summary.code}' of the TextGrids in {textgrids}.")
    else:
        lines.append("or add --textgrids DIR, to code in Praat.")
    return Group(*lines, "To use your codes, name that file or folder after the corpus in any command.")
