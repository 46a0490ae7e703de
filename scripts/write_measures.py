"""Write the lists in docs/reference/measures.md from the measures' docstrings and the settings.

    python scripts/write_measures.py

Each list follows a comment such as `<!-- of_pitch of_voice -->`, which names the modules of
`cuelang/measures/` that it comes from. The rest of the page is written by hand.
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from cuelang.measures.settings import SETTINGS
from cuelang.measures.vocabulary import Measure, vocabulary

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference" / "measures.md"
# After the comment come a table's rows, or a list's items with their indented lines and the blank lines between.
LIST = re.compile(r"^(<!-- ([a-z_ ]+) -->\n)(?:(?:\| |\n?- |\n?  ).*\n)*", re.MULTILINE)
# The page says that `F1` stands for every formant, and `f0 range` and its like for every track.
SAID_ONCE = re.compile(r"F[234]\b.*|(F1|level) (minimum|maximum|range|DCT\d)|level slope")
# The page explains the DCT coefficients of spectra and of tracks together, in a section of their own.
EXPLAINED_APART = re.compile(r".*DCT\d")
WIDTH = 120
# A line must not break inside code, or before a sign that Markdown would take for a new item.
UNBROKEN = re.compile(r"`[^`]*`| [-+] ")
NO_BREAK = "\N{NO-BREAK SPACE}"


def families(module: str) -> list[list[Measure]]:
    """The module's measures. Those that differ only in a number, as H1 and H2 do, share an entry."""
    found: dict[str, list[Measure]] = {}
    for measure in vocabulary().values():
        is_listed = not SAID_ONCE.fullmatch(measure.name) and not EXPLAINED_APART.fullmatch(measure.name)
        if measure.function.__module__ == f"cuelang.measures.{module}" and is_listed:
            found.setdefault(re.sub(r"(?<=[HA])\d", "", measure.name), []).append(measure)
    return list(found.values())


def wrapped(paragraph: str, first_indent: str) -> str:
    text = UNBROKEN.sub(lambda found: found[0].replace(" ", NO_BREAK), " ".join(paragraph.split()))
    lines = textwrap.fill(text, WIDTH, initial_indent=first_indent, subsequent_indent="  ", break_on_hyphens=False)
    return lines.replace(NO_BREAK, " ") + "\n"


def measure_entries(module: str) -> Iterator[str]:
    """An item for each family: what the measure is, and then the details in paragraphs of their own."""
    said = set()  # a formula that several measures share is given once
    for first, *others in families(module):
        meaning, *details = (inspect.getdoc(first.function) or "").split("\n\n")
        region = " [REGION]" if first.band == "region" else ""
        unit = f" ({first.unit})" if first.unit else ""
        likewise = f" Likewise {' and '.join(f'`{other.name}`' for other in others)}." if others else ""
        paragraphs = [wrapped(f"**`{first.name}{region}`**{unit}. {meaning}{likewise}", "- ")]
        paragraphs += [wrapped(detail, "  ") for detail in details if detail not in said]
        said.update(details)
        yield "\n".join(paragraphs)


def setting_rows() -> Iterator[str]:
    yield "| setting | default | allowed | meaning |\n"
    yield "| --- | --- | --- | --- |\n"
    for name, each in SETTINGS.items():
        if each.words:
            default, allowed = f"`{each.words[0]}`", ", ".join(f"`{word}`" for word in each.words)
        else:
            default = "fitted" if each.default is None else f"{each.default:g} {each.unit}"
            allowed = f"{each.low:g}–{each.high:g} {each.unit}"
        yield f"| `{name}` | {default} | {allowed} | {each.meaning} |\n"


def written(page: str) -> str:
    """The page with each of its lists made afresh."""

    def fill(found: re.Match[str]) -> str:
        if found[2] == "settings":
            return found[1] + "".join(setting_rows())
        return found[1] + "\n".join(entry for module in found[2].split() for entry in measure_entries(module))

    return LIST.sub(fill, page)


if __name__ == "__main__":
    PAGE.write_text(written(PAGE.read_text("utf-8")), "utf-8", newline="\n")
