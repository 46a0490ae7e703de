"""Any chart of a report as a drawing, and all of them as files for a journal."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuelang.arrays import Floats
from cuelang.corpus.tables.export import table_bytes
from cuelang.errors import Notice
from cuelang.output.atomic import Content
from cuelang.output.digests import read_manifest
from cuelang.output.writer import check_folder, save_files
from cuelang.studies.classify.evidence import Distribution
from cuelang.studies.classify.gains import Curve
from cuelang.studies.tables import Record, as_columns
from cuelang.tools.report.charts import Estimates, LateTable, Plane
from cuelang.tools.report.contents import Report
from cuelang.tools.report.errors import Marked
from cuelang.views.pictures.charts import estimates_chart, plane_chart
from cuelang.views.pictures.drawing import (
    DASHED,
    FAINT,
    INK,
    LINE,
    MUTED,
    OTHER,
    VERMILION,
    Axis,
    Box,
    Drawing,
    Line,
    Marks,
    Text,
    class_colours,
    number,
    stretches,
    text_width,
    wrapped,
    x_axis,
    y_axis,
)
from cuelang.views.pictures.formats import MM_PER_PIXEL, rendered
from cuelang.views.pictures.tree import tree_parts
from cuelang.wording import counted

# A cue's small figures: what it measures in each class, and its gain against each threshold.

# In pixels, chosen by eye, so that four figures stand side by side on a page.
_WIDTH, _TOP, _HEIGHT = 264, 20, 108
_LEAST_ROW, _RAMP_HEIGHT, _NAME_WIDTH = 22, 34, 84


def histograms(data: Distribution, colours: Mapping[str, str], marked: Marked | None = None) -> Drawing:
    """One for each class, solid where the comparison holds; or bars, if it tests no number."""
    drawing, names = Drawing(_WIDTH), [wrapped(name, _NAME_WIDTH, 2) or [""] for name in data.classes]
    if not names:
        return Drawing(_WIDTH, 40, [Text(_WIDTH / 2, 24, "The cue applies to no token.", colour=MUTED)])
    labels, top = [line for lines in names for line in lines], _TOP
    if data.ramp:
        labels, top = [*labels, "strength"], _TOP + _RAMP_HEIGHT
    left, right = 8 + max(map(text_width, labels)), _WIDTH - 36
    row = max(_LEAST_ROW, _HEIGHT / len(names), LINE * max(map(len, names)) + 3)
    bottom = top + row * len(names)
    x = Axis(0, 100, left, right) if data.edges is None else Axis(data.edges[0], data.edges[-1], left, right)
    drawing.add(Text(_WIDTH - 2, _TOP - 6, "mean" if data.is_graded else "holds", "end", MUTED))
    if data.ramp:
        ramp = [(x(value), top - 6 - (_RAMP_HEIGHT - 10) * strength) for value, strength in data.ramp]
        drawing.add(Line([(left, top - 6), *ramp, (right, top - 6)], None, fill=FAINT), Line(ramp, INK, 1.8))
        drawing.add(Text(left - 6, top - 14, "strength", "end", MUTED))
    for at, (name, share) in enumerate(zip(data.classes, data.shares, strict=True)):
        base, colour = top + row * (at + 1), colours.get(name, OTHER)
        level = base - row / 2 + 5
        for n, line in enumerate(names[at]):
            drawing.add(Text(left - 6, level + LINE * (n - (len(names[at]) - 1) / 2), line, "end"))
        drawing.add(Text(_WIDTH - 2, level, f"{share:.2f}" if data.is_graded else f"{share:.0%}", "end"))
        if data.edges is None or data.counts is None or data.holding is None:
            drawing.add(Box(left, level - 11, x(100 * share) - left, 14, colour))
            continue
        drawing.add(Line([(left, base), (right, base)], FAINT))
        per_token = 0.86 * row / max(data.counts[at].max(), 1)
        for counts, opacity in ((data.counts[at], 0.3), (data.holding[at], 1)):
            drawing.add(Line(_outline(x(data.edges), base, per_token * counts), None, fill=colour, opacity=opacity))
        if marked and marked.of_class == name and marked.value is not None:
            place = min(max(x(marked.value), left), right)
            drawing.add(Line([(place, base), (place, base - row + 8)], INK, 2))
            drawing.add(Marks([(place, base - row + 8)], INK, 5, "v", edge="white"))
    if data.edges is None:
        x_axis(drawing, x, bottom, f"{data.comparison.text} (% of tokens)")
    else:
        _thresholds(drawing, data.thresholds, data.unit, x, bottom)
        label = _with_unit(data.comparison.label, data.unit)
        x_axis(drawing, x, bottom, label, whole=data.edges[1] - data.edges[0] >= 1)
    _notes(drawing, data, marked)
    return drawing


def _outline(edges: Floats, base: float, heights: Floats) -> Floats:
    """The corners of bars that stand side by side."""
    tops = np.concatenate([[base], np.repeat(base - heights, 2), [base]])
    corners = np.column_stack([np.repeat(edges, 2), tops])
    # A point between two others at its own height is no corner, and would only swell the file.
    turns = (tops[1:-1] != tops[:-2]) | (tops[1:-1] != tops[2:])
    return np.compress([True, *turns, True], corners, axis=0)


def _notes(drawing: Drawing, data: Distribution, marked: Marked | None) -> None:
    if data.is_partial:
        _note(drawing, "only the tokens that the cue applies to")
    if marked and marked.value is None:
        _note(drawing, f"this token is without {data.lacking}", INK)
    elif marked and marked.value is not None:
        _note(drawing, f"this token (▼): {_rounded(marked.value, data.thresholds)} {data.unit}", INK)
    elif data.unmeasured:
        _note(drawing, f"{counted(data.unmeasured, 'token')} without {data.lacking}")


def _rounded(value: float, thresholds: Sequence[float]) -> str:
    """To four digits, or as many more as keep it from seeming to lie on a threshold."""
    texts = [np.format_float_positional(value, digits, fractional=False, trim="-") for digits in range(4, 13)]
    return next((text for text in texts if float(text) not in thresholds), texts[0]).replace("-", "−")


def gain_curve(curve: Curve) -> Drawing:
    drawing = Drawing(_WIDTH)
    values, gains = np.array(curve.points, float).T
    known, bottom, margin = ~np.isnan(gains), _TOP + _HEIGHT, (values[-1] - values[0] or 1) / 25
    y = Axis(gains[known].min(initial=0), 1.1 * gains[known].max(initial=1), bottom, _TOP)
    left = y_axis(drawing, y, "tokens fired on" if curve.firings else "gain (nats)")
    x = Axis(values[0] - margin, values[-1] + margin, left, _WIDTH - 14)
    if curve.interval:
        low, high = x(curve.interval[0] - margin / 2), x(curve.interval[1] + margin / 2)
        drawing.add(Box(low, _TOP, high - low, _HEIGHT, FAINT, 0.55))
    points = np.c_[x(values), y(gains)]
    # The line breaks at each value that could not be chosen, and a cross marks that.
    drawing.add(*(Line(stretch, INK, 1.4) for stretch in stretches(points, known)))
    for at in points[~known, 0].tolist():
        drawing.add(*(Line([(at - side, bottom - 8), (at + side, bottom - 4)], OTHER) for side in (2, -2)))
    if curve.tried:
        drawing.add(Marks(points[known], INK, round(min(2.2, 70 / len(values)), 1)))
    _thresholds(drawing, [curve.chosen], curve.unit, x, bottom)
    chosen = np.argmin(abs(values - curve.chosen))
    if known[chosen]:
        drawing.add(Marks([(x(curve.chosen), y(gains[chosen]))], VERMILION, 4))
    x_axis(drawing, x, bottom, _with_unit(curve.label, curve.unit))
    if curve.pooled:
        _note(drawing, "one value for all tokens, before 'vary by'")
    return drawing


def _thresholds(drawing: Drawing, values: Sequence[float], unit: str, x: Axis, bottom: float) -> None:
    drawing.add(*(Line([(x(value), _TOP - 2), (x(value), bottom)], dash=DASHED) for value in values))
    if values:
        numbers = list(map(number, values))
        listed = ", ".join(numbers) if len(values) < 4 else f"{numbers[0]} to {numbers[-1]}"
        label = f"{listed} {unit}".replace(" %", "%").strip()
        half = text_width(label, bold=True) / 2
        middle = min(max(x((values[0] + values[-1]) / 2), x.start + half), x.end - half)
        drawing.add(Text(middle, _TOP - 6, label, bold=True))


def _note(drawing: Drawing, text: str, colour: str = MUTED) -> None:
    drawing.height += LINE
    drawing.add(Text(_WIDTH / 2, drawing.height - 6, text, colour=colour))


def _with_unit(label: str, unit: str) -> str:
    return label.replace("`", "") + (f"\N{NO-BREAK SPACE}({unit})" if unit else "")


# Any chart of a report as a drawing, and all of them as files for a journal.

COLUMN_MM, TWO_COLUMNS_MM = 85, 174  # usual widths of figures in journals
_SUFFIXES = (".pdf", ".svg", ".csv")


class SavedFigure(NamedTuple):
    title: str
    drawing: Drawing
    width: float  # in mm
    records: list[Record]
    more: Mapping[str, LateTable] = {}  # further tables, by the end of their file's name


def draw(chart: Estimates | Plane | Distribution | Marked | Curve, colours: Mapping[str, str]) -> Drawing:
    match chart:
        case Estimates():
            return estimates_chart(chart, colours)
        case Plane():
            return plane_chart(chart, colours)
        case Distribution():
            return histograms(chart, colours)
        case Marked():
            return histograms(chart.distribution, colours, chart)
    return gain_curve(chart)


def colours_of(report: Report) -> dict[str, str]:
    return class_colours(report.scores.classes if report.scores else ())


def save_figures(report: Report, folder: Path | str) -> list[Notice]:
    """Write each chart of a report as PDF and SVG, 85 mm wide, with its data as CSV. A tree may take 174 mm.

    Args:
        report: What `report` returned.
        folder: It is made if need be. An earlier run's figures in it are replaced.

    Example:
        >>> notices = cuelang.save_figures(cuelang.report("tuned", "corpus", errors=0), "figures")
    """
    return write_figures(_figures(report), Path(folder))


def write_figures(figures: Iterable[SavedFigure], folder: Path) -> list[Notice]:
    files = dict[str, Content]()
    for title, drawing, width, records, more in figures:
        name = _unused_name(re.sub(r"\W+", "-", title.lower())[:70].strip("-"), files)
        files |= {f"{name}.{form}": rendered(drawing, form, width) for form in ("pdf", "svg")}
        tables = {name: as_columns(records) if records else {}} | {f"{name}-{of}": make() for of, make in more.items()}
        for stem, columns in tables.items():
            if columns:
                files[f"{stem}.csv"] = table_bytes({_header(key): column for key, column in columns.items()})
    check_folder(folder, files)
    stale = [name for name in read_manifest(folder) if name.endswith(_SUFFIXES) and name not in files]
    return save_files(folder, files, remove=stale)


def _figures(report: Report) -> Iterator[SavedFigure]:
    colours = colours_of(report)
    by_group = (chart for topic in report.topics for chart in topic.charts)
    for chart in (*report.ranking, *by_group, *report.classes, *report.speakers):
        yield SavedFigure(chart.title, draw(chart, colours), COLUMN_MM, chart.records(), chart.more)
    if report.tree:
        for at, part in enumerate(tree_parts(report.tree)):
            records = report.tree.records() if at == 0 else []  # the first part's file has the whole tree
            yield SavedFigure("tree", part, round(min(part.width * MM_PER_PIXEL, TWO_COLUMNS_MM)), records)
    for section in report.cues:
        for panel in section.panels:
            title = f"cue {section.cue.name[:50]} {'gain' if isinstance(panel, Curve) else 'by class'}"
            more = {"tokens": section.tokens} if panel is section.panels[0] else {}
            yield SavedFigure(title, draw(panel, colours), COLUMN_MM, panel.records(), more)


def _header(axis: str) -> str:
    """As the other tables write a unit, and as R keeps it: `VOT (ms)` becomes `VOT ms`."""
    return re.sub(r"\W+", " ", axis.replace("%", "pct").replace("/", " per ").replace("'", ""))


def _unused_name(name: str, files: Mapping[str, Content]) -> str:
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(each for each in names if f"{each}.svg" not in files)
