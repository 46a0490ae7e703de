"""Short names for the array types that pass between the layers, and the grouping of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def evenly(rows: Ints, most: int) -> Ints:
    """At most so many of the rows, evenly spread among them."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def parted(rows: Ints, yes: Mask) -> tuple[Ints, Ints]:
    """The rows that `yes` is true of, and the others. Indexing with the mask would take three times as long."""
    return rows.take(np.flatnonzero(yes)), rows.take(np.flatnonzero(~yes))


def rows_by_code(codes: Ints) -> list[Ints]:
    """The rows of each code that occurs, from the lowest code up."""
    # numpy sorts codes of one or two bytes by counting, which is many times as fast.
    is_small = len(codes) and codes.min() >= 0 and codes.max() < 2**16
    order = np.argsort(codes.astype(np.uint16) if is_small else codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
