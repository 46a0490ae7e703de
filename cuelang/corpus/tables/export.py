"""Columns out to a table that spreadsheets, R and cuelang itself read alike."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cuelang.corpus.columns import Column, Numbers, Words
from cuelang.corpus.model import Corpus
from cuelang.errors import FileError, Notice
from cuelang.output.digests import read_manifest
from cuelang.output.writer import Kind, check_file, looks_like, save_file, was_set_aside

# A spreadsheet would run this as a formula, unless an apostrophe stands before it. The reader takes one off.
FORMULA = re.compile(r"'*[=+\-@\t\r](?![\d.]*\Z)")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def is_result_table(path: Path) -> bool:
    """Whether a table in a corpus's folder is a result or an earlier version, and so holds no more tokens."""
    return was_set_aside(path) or looks_like(path, Kind.PREDICTIONS, Kind.SCORES) or _is_of_a_chart(path)


def _is_of_a_chart(path: Path) -> bool:
    """A chart's table may name speakers or tokens as a user's does, so only its folder's list tells them apart."""
    written = read_manifest(path.parent)
    return path.name in written and any(name.endswith(".pdf") for name in written)


def check_table(path: Path, corpus: Corpus, kind: Kind) -> None:
    """Refuse a name that is no table's, or that belongs to one of the corpus's files."""
    check_file(path, kind, (Path(file.path) for file in corpus.files if file.used))
    if path.suffix.casefold() not in TABLE_SUFFIXES:
        raise FileError("a table's name must end in .csv or .tsv", path)


def write_table(path: Path, columns: Mapping[str, Column], kind: Kind) -> list[Notice]:
    """Write CSV, or TSV for `.tsv` and `.txt`. Units become suffixes, and unknown values empty cells."""
    return save_file(path, table_text(columns, "," if path.suffix.casefold() == ".csv" else "\t"), kind)


def table_text(columns: Mapping[str, Column], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(_as_text(header(name, column)) for name, column in columns.items())
    writer.writerows(zip(*map(_cells, columns.values()), strict=True))
    table = text.getvalue()
    # Without a byte-order mark, Excel reads the file in the system's code page and garbles IPA.
    return table if table.isascii() else f"\ufeff{table}"


def header(name: str, column: Column) -> str:
    unit = column.unit.replace("%", "pct").replace("/", " per ") if isinstance(column, Numbers) else ""
    return "_".join(f"{name} {unit}".split())


def _as_text(word: str) -> str:
    word = unicodedata.normalize("NFC", word)  # as people type it; macOS gives file names decomposed
    word = word.replace("\r\n", "\n").replace("\r", "\n")  # csv leaves a lone CR unquoted
    return f"'{word}" if FORMULA.match(word) else word


def _cells(column: Column) -> list[str | None]:
    if isinstance(column, Words):
        return Words(column.codes, tuple(map(_as_text, column.names))).tolist()
    # Rounded values recur, so each is written out once. They are told apart by their bits, as 0.0 equals -0.0.
    bits, which = np.unique(column.values.view(f"i{column.values.itemsize}"), return_inverse=True)
    distinct = bits.view(column.values.dtype)
    # str of a numpy float is the shortest text that reads back as the same number of its width.
    texts = np.array([*map(str, distinct.tolist() if distinct.dtype == np.float64 else distinct)], object)
    texts[np.isnan(distinct)] = None
    cells: list[str | None] = texts[which].tolist()
    return cells
