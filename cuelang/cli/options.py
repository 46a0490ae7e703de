"""The options that several commands share, and the two output streams."""

import functools
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console, RenderableType
from rich.text import Text

import cuelang
from cuelang import views
from cuelang.measures.plugins import measures_from
from cuelang.measures.run import Run

if TYPE_CHECKING:
    from cuelang.corpus.model import Corpus
    from cuelang.errors import Notice

Cues = Annotated[Path, typer.Argument(metavar="CUES", help="Your cues: a .cues file, or a folder of such files.")]
CorpusPaths = Annotated[
    list[Path],
    typer.Argument(
        metavar="CORPUS",
        help="Your speech: folders of labelled recordings, single recordings, or tables with one row for each token.",
        show_default=False,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, for a script to read.")]

_GROUPS = "Comparing groups"
GroupsBy = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WHAT",
        help="Compare the groups that this defines. It may be a column such as gender, a word such as place, "
        "or a measure.",
        rich_help_panel=_GROUPS,
    ),
]
Within = Annotated[
    str | None,
    typer.Option(
        metavar="WHAT",
        help="Make a separate comparison for each value of this. For example, --within phone compares the "
        "groups in each phone.",
        rich_help_panel=_GROUPS,
    ),
]
Baseline = Annotated[
    str | None,
    typer.Option(
        metavar="GROUP",
        help="Compare the other groups with this one. By default it is the first group.",
        rich_help_panel=_GROUPS,
    ),
]
SummaryFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Write the groups' means, differences and 95% intervals to this .csv or .tsv file.",
        rich_help_panel=_GROUPS,
    ),
]
ComparedMeasures = Annotated[
    list[str] | None,
    typer.Option(
        metavar="MEASURE",
        help="Compare this measure, such as VOT, in place of the usual measures.",
        rich_help_panel=_GROUPS,
    ),
]
ComparedTokens = Annotated[
    str | None,
    typer.Option(
        metavar="PHONES",
        help="Compare the groups in these phones, such as vowel. The default is 'stop before vowel'.",
        rich_help_panel=_GROUPS,
    ),
]

_READING, _MEASURING = "Reading the corpus", "Measuring"
Phones = Annotated[
    str | None,
    typer.Option(
        metavar="SET",
        help="Read the labels as this phone set, such as arpabet or ipa. You may also give a table with the "
        "columns 'label' and 'ipa'. By default cuelang works out the set from the labels.",
        rich_help_panel=_READING,
    ),
]
Tier = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Take the phones from the tier with this name or number.", rich_help_panel=_READING
    ),
]
Speakers = Annotated[
    str | None,
    typer.Option(
        metavar="WHO",
        help="Say how to tell who is speaking. Write 'folder' if each speaker has a folder, 'name' if a file's "
        "name starts with its speaker, 'file' if each file has a different speaker, or 'one' if there is "
        "only one speaker.",
        rich_help_panel=_READING,
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", help="Use this many processor cores. By default all are used.", rich_help_panel=_MEASURING
    ),
]
NoCache = Annotated[
    bool,
    typer.Option(
        "--no-cache",
        help="Measure everything again, without reading or saving stored measurements.",
        rich_help_panel=_MEASURING,
    ),
]
IgnoreMarks = Annotated[
    bool,
    typer.Option(
        "--ignore-marks",
        help="Use the automatic measurements even where you have marked or corrected them by hand.",
        rich_help_panel=_MEASURING,
    ),
]
TrustLabels = Annotated[
    bool,
    typer.Option(
        "--trust-labels",
        help="Also measure the tokens that are normally left out because their labels do not seem to fit the "
        "sound, or because two people speak at once.",
        rich_help_panel=_MEASURING,
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Measure on several computers, through the Dask scheduler at this address, such as tcp://head:8786.",
        rich_help_panel=_MEASURING,
    ),
]

MOST_NOTICES = 8  # more would push the result off the screen


def show(result: RenderableType, stderr: bool = False, soft_wrap: bool = False) -> None:
    Console(stderr=stderr, markup=False, highlight=False, emoji=False).print(result, soft_wrap=soft_wrap)


def show_json(result: Mapping[str, object]) -> None:
    typer.echo(json.dumps(result, indent=2, allow_nan=False))


def tell(message: RenderableType) -> None:
    """Print to standard error. Plain messages stay on one line, so that a path in them can be copied."""
    show(message, stderr=True, soft_wrap=True)


def warn(message: str) -> None:
    tell(Text.assemble(("warning: ", "bold yellow"), message))


def warn_of(notices: Sequence["Notice"]) -> None:
    for notice in notices[:MOST_NOTICES]:
        warn(f"{notice.path}: {notice.message}")
    if len(notices) > MOST_NOTICES:
        warn(f"and {len(notices) - MOST_NOTICES} more; `cuelang corpus` lists all warnings about the corpus's files")


@dataclass(frozen=True)
class Measuring:
    """The options of every command that measures. Such a command has one parameter for them all, `measuring`."""

    phones: Phones = None
    tier: Tier = None
    speakers: Speakers = None
    jobs: Jobs = None
    no_cache: NoCache = False
    ignore_marks: IgnoreMarks = False
    trust_labels: TrustLabels = False
    scheduler: Scheduler = None

    def read(self, paths: Sequence[Path], unaligned: bool = False, without: Path | None = None) -> "Corpus":
        return cuelang.read_corpus(
            paths, phones=self.phones, tier=self.tier, speakers=self.speakers, unaligned=unaligned, without=without
        )

    def open(self, paths: Sequence[Path], unaligned: bool = False) -> "Corpus":
        """Read a corpus, and show its warnings."""
        corpus = self.read(paths, unaligned)
        warn_of(corpus.notices)
        return corpus

    def run(self) -> Run:
        return Run(
            jobs=self.jobs,
            cache=not self.no_cache,
            ignore_marks=self.ignore_marks,
            scheduler=self.scheduler,
            progress=views.ProgressBar(),
            trust_labels=self.trust_labels,
        )


def with_measuring_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads options off a signature, so it is shown each field of `measuring` as a parameter."""
    own, fields = dict(inspect.signature(command).parameters), inspect.signature(Measuring).parameters
    if not own.pop("measuring", None):
        return command

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        measuring = Measuring(**{name: arguments.pop(name) for name in fields})
        command(**arguments, measuring=measuring)

    vars(run)["__signature__"] = inspect.Signature([*own.values(), *fields.values()])
    return run


MeasureFiles = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE.py", help="Run this Python file, which defines measures of your own.", rich_help_panel=_MEASURING
    ),
]


def with_own_measures(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command the option `--measures`."""

    @functools.wraps(command)
    def run(measures: list[Path] | None, **arguments: Any) -> None:
        with measures_from(measures or ()):
            command(**arguments)

    option = inspect.Parameter("measures", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=MeasureFiles)
    vars(run)["__signature__"] = inspect.Signature([*inspect.signature(command).parameters.values(), option])
    return run
