"""Columns out to a table that spreadsheets, R and cuelang itself read alike."""

import codecs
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
    return save_file(path, table_bytes(columns, "," if path.suffix.casefold() == ".csv" else "\t"), kind)


def table_bytes(columns: Mapping[str, Column], delimiter: str = ",") -> bytes:
    """The table in UTF-8."""
    headers = [_cell(header(name, column), delimiter) for name, column in columns.items()]
    rows = zip(*(_cells(column, delimiter) for column in columns.values()), strict=True)
    # A lone empty cell is quoted, as an empty line would be no row.
    lines = [delimiter.encode().join(row) or b'""' for row in (headers, *rows)]
    # Without a byte-order mark, Excel reads the file in the system's code page and garbles IPA.
    if not all(map(bytes.isascii, lines)):
        lines[0] = codecs.BOM_UTF8 + lines[0]
    return b"\n".join([*lines, b""])


def header(name: str, column: Column) -> str:
    unit = column.unit.replace("%", "pct").replace("/", " per ") if isinstance(column, Numbers) else ""
    return "_".join(f"{name} {unit}".split())


def _cell(word: str, delimiter: str) -> bytes:
    word = unicodedata.normalize("NFC", word)  # as people type it; macOS gives file names decomposed
    word = word.replace("\r\n", "\n").replace("\r", "\n")  # csv leaves a lone CR unquoted
    if not word:
        return b""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerow([f"'{word}" if FORMULA.match(word) else word])
    return text.getvalue().removesuffix("\n").encode()


def _cells(column: Column, delimiter: str) -> list[bytes]:
    """Words and rounded numbers recur, so each is written out only once."""
    if isinstance(column, Words):
        distinct, which = np.unique(column.codes, return_inverse=True)
        texts = [_cell(column.names[code], delimiter) if code >= 0 else b"" for code in distinct.tolist()]
    else:
        # Numbers are told apart by their bits, as 0.0 equals -0.0.
        bits, which = np.unique(column.values.view(f"i{column.values.itemsize}"), return_inverse=True)
        numbers = bits.view(column.values.dtype)
        # str of a numpy float is the shortest text that reads back as the same number of its width.
        written = map(str, numbers.tolist() if numbers.dtype == np.float64 else numbers)
        texts = [b"" if text == "nan" else text.encode() for text in written]
    cells: list[bytes] = np.array(texts, object)[which].tolist()
    return cells
