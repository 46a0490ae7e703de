"""The one reader of CSV and its kin: text in, a grid of text cells out."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuelang.corpus.tables.headers import HEAD
from cuelang.corpus.tiers import FormatError

if TYPE_CHECKING:
    import polars as pl

MOST_CELLS = 300_000_000  # a round number: one stray long row would otherwise make a table that fills the memory
MOST_COLUMNS = 16_384  # as in a spreadsheet
_SAMPLE = 100_000  # characters that show how a file was saved
_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_QUOTED_CELL = re.compile(rf"(?<![^\s,;|]){_QUOTED}(?![^\s,;|])")


@dataclass(frozen=True, eq=False)
class CellGrid:
    """A file's cells as text, with a row for each of its rows."""

    cells: "pl.DataFrame"
    widths: list[int]  # how many cells each of the first rows was written with
    decimal_mark: str = "."
    commas_may_split: bool = False  # whether an unquoted 2,5 would have become two cells


def read_delimited(text: str) -> CellGrid:
    """Cells between commas, semicolons, tabs, bars or spaces. Raises FormatError for a misplaced quote."""
    if "\n" not in text[:_SAMPLE]:  # old Macs end their lines with CR
        text = text.replace("\r", "\n")
    if "\\" in text and '\\"' in text and _has_stray_quotes(text):  # the first test is much the quickest
        doubled = text.replace('\\"', '""')  # R's write.table puts a backslash before a quote
        if not _has_stray_quotes(doubled):
            text = doubled
    if text.startswith('File type = "ooTextFile'):
        text = _praat_table(text)
    separator = _separator(text[:_SAMPLE])
    if separator == " ":
        text, separator = _with_tabs(text), "\t"
    sample = text[:_SAMPLE]
    return CellGrid(
        cells=_cells(text, separator),
        widths=_widths(sample, separator)[:HEAD],
        decimal_mark=_decimal_mark(sample, separator),
        commas_may_split=separator == "," and not sample.lstrip().startswith('"'),
    )


def _has_stray_quotes(text: str) -> bool:
    return '"' in _QUOTED_CELL.sub("", text)


def _with_tabs(text: str) -> str:
    """With a tab for each run of spaces between two cells, and with none at the ends of a line."""
    spaced = re.compile(rf"(?P<quoted>{_QUOTED})|^[ \t]+|[ \t]+(?=\r?$)|(?P<between>[ \t]+)", re.MULTILINE)
    return spaced.sub(lambda found: "\t" if found["between"] else found["quoted"] or "", text)


def _decimal_mark(sample: str, separator: str) -> str:
    """Before three digits, either mark may be one for thousands. Before one or two, it is for decimals."""
    if separator not in (";", "\t"):
        return "."
    commas, points = len(re.findall(r"\d,\d", sample)), len(re.findall(r"\d\.\d", sample))
    if separator == ";":  # spreadsheets choose semicolons where decimals have commas
        has_decimal_points = re.search(r"\d\.\d\d?(?!\d)", sample)
        return "," if commas and (commas > points or not has_decimal_points) else "."
    has_decimal_commas = re.search(r"\d,\d\d?(?![\d,])", sample)
    return "," if has_decimal_commas and not points else "."


def _praat_table(text: str) -> str:
    """Praat's "Save as text file" gives the number of columns, and then every header and cell in quotes."""
    head = re.match(r'.*\s+(?:Object class = )?"Table"\s+(?:numberOfColumns = )?([1-9]\d{0,3})\s', text)
    if not head:
        raise FormatError("this is a Praat file, but not a Table object")
    cells, width = re.findall(_QUOTED, text[head.end() :]), int(head[1])
    if len(cells) % width:
        raise FormatError(f"cut short: row {len(cells) // width + 1} lacks cells")
    return "\n".join("\t".join(cells[at : at + width]) for at in range(0, len(cells), width))


def _cells(text: str, separator: str) -> "pl.DataFrame":
    import polars as pl

    # Mending quotes and counting cells is slow, so a long file is first taken to go on as it starts.
    start = text[:_SAMPLE].rpartition("\n")[0]
    if len(text) > _SAMPLE:
        with suppress(pl.exceptions.PolarsError, FormatError):
            if _well_quoted(start, separator) == start:
                cells = _parsed(text, separator, max(_widths(start, separator)))
                # A stray quote further down would have joined some rows.
                if '"' not in text or cells.height == text.removesuffix("\n").count("\n") + 1:
                    return cells
    text = _well_quoted(text, separator)
    try:
        return _parsed(text, separator, max(_widths(text, separator)))
    except pl.exceptions.PolarsError as error:
        raise FormatError("a quotation mark or a line end is misplaced; save the table again as CSV") from error


def _parsed(text: str, separator: str, width: int) -> "pl.DataFrame":
    import polars as pl

    if width > MOST_COLUMNS or (width > 100 and width * text.count("\n") > MOST_CELLS):
        raise FormatError(f"a row has {width} cells: too many for a table of this length")
    # polars takes the width from the first row and skips empty rows above it, so it may need a full one first.
    is_full = _widths(text[:_SAMPLE], separator)[0] == width > 1
    first = "" if is_full else separator.join(map(str, range(width))) + "\n"
    return pl.read_csv((first + text).encode(), has_header=not is_full, separator=separator, infer_schema=False)


def _widths(text: str, separator: str) -> list[int]:
    lines = _QUOTED_CELL.sub("x", text).split("\n")
    return [len(line.split()) if separator == " " else line.count(separator) + 1 for line in lines]


def _separator(sample: str) -> str:
    """The one that splits the most rows into the same number of cells."""
    sample = "\n".join([line for line in sample.split("\n", 10 * HEAD)[: 10 * HEAD] if line.strip()][:HEAD])

    def agreeing(separator: str) -> int:
        return max(Counter(width for width in _widths(sample, separator) if width > 1).values(), default=0)

    best = max("\t;,|", key=agreeing)
    # With decimal commas between spaces, the header has no comma.
    first = sample.partition("\n")[0]
    are_decimal_commas = best == "," and not re.search(r"\D,|,\D", sample) and "," not in first
    most_rows = max(sample.count("\n") * 0.8, 1)  # the others may be titles and notes
    if (are_decimal_commas or not agreeing(best)) and agreeing(" ") >= most_rows:
        return " "
    return best


def _well_quoted(text: str, separator: str) -> str:
    """Without spaces around quoted cells, and with a quote inside a plain cell (5") quoted, as polars needs."""
    if '"' not in text:
        return text
    end = rf"{re.escape(separator)}\r\n"  # the characters that end a cell
    quoted_cell, cell_with_a_quote = rf" *({_QUOTED}) *(?![^{end}])", rf'[^"{end}]*"[^{end}]*'

    def mended(found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        if found[0].lstrip().startswith('"'):
            row = text.count("\n", 0, found.start()) + 1
            raise FormatError(f"row {row}: a quotation mark is misplaced or never closed")
        return '"' + found[0].replace('"', '""') + '"'

    return re.sub(rf"(?<![^{end}])(?:{quoted_cell}|{cell_with_a_quote})", mended, text)
