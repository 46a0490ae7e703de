"""The commands for looking at results."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import cuelang
from cuelang import api, views
from cuelang.cli import options as o
from cuelang.cli.tuning import TUNING, StrategyOption, StrongPrecision


def explain(
    cues: o.Cues,
    corpus: o.CorpusPaths,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="RECORDING:TIME",
            help="Explain the token at this time, in seconds, in this recording. If the corpus is a table, give a "
            "row's number.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Also draw the token in this .png, .svg or .pdf file."),
    ] = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Show why the rules gave one token its class.

    It prints the token's measurements and what the cues made of them. Without --token, it picks the wrong decision that
    the rules were surest of.

    \b
    Examples:
      cuelang explain tuned corpus -o token.png
      cuelang explain tuned corpus --token speaker1/story:12.4
    """
    if output:
        views.picture_format(output)  # which refuses a name that is no picture's
    files = api.prepare(cues, corpus)
    opened = measuring.open(corpus)
    result = cuelang.explain(files, opened, token, run=measuring.run())
    o.warn_of(result.notices)
    if output:
        o.warn_of(cuelang.save_picture(result, output))
    if as_json:
        o.show_json(result.as_json())
        return
    o.show(views.explanation_view(result))
    if output:
        o.show(f"The picture is in {output}")
    elif result.scene:
        o.tell("To see it, add -o picture.png")
    if token is None:
        o.tell(f"To name another token, add --token {'RECORDING:SECONDS' if opened.recordings else 'ROW'}")


_Page = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Write the report to this .html file.")]
_Figures = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Also write each chart to this folder as PDF and SVG, with its data as CSV."),
]
_Models = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="In a cluster study, grow the trees to this many leaves in all.",
        rich_help_panel=TUNING,
    ),
]
_MinTokens = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="In a cluster study, keep at least this many tokens in each leaf.",
        rich_help_panel=TUNING,
    ),
]
# The options that change nothing on the page.
_NOT_REPEATED = ("cues", "corpus", "output", "figures", "as_json", "jobs", "no_cache", "scheduler")


def report(
    context: typer.Context,
    cues: Annotated[
        Path,
        typer.Argument(
            metavar="CUES",
            help="Your cues: a .cues file, or a folder of such files. Leave this out when you compare groups with "
            "--by.",
        ),
    ],
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="CORPUS",
            help="Your speech: folders of labelled recordings, single recordings, or tables with one row for each "
            "token.",
        ),
    ] = None,
    output: _Page = Path("report.html"),
    figures: _Figures = None,
    no_audio: Annotated[
        bool, typer.Option("--no-audio", help="Put no audio in the page. Use this if the speech may not be shared.")
    ] = False,
    errors: Annotated[
        int, typer.Option(min=0, max=100, metavar="N", help="Show this many wrongly classified tokens.")
    ] = 6,
    strategy: Annotated[
        StrategyOption,
        typer.Option(
            help="Choose how the decision tree is grown if the cues are not yet tuned. See `cuelang optimize --help`.",
            rich_help_panel=TUNING,
        ),
    ] = StrategyOption.GAIN,
    strong_precision: StrongPrecision = 0.97,
    models: _Models = None,
    min_tokens: _MinTokens = None,
    by: o.GroupsBy = None,
    add: o.ComparedMeasures = None,
    tokens: o.ComparedTokens = None,
    within: o.Within = None,
    baseline: o.Baseline = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Write a study's results as one page for a browser.

    The page has the figures, a Methods text and the worst errors. Cues that are not yet tuned are tuned first. If you
    give --by and no cues, the page compares groups instead.

    \b
    Examples:
      cuelang report tuned corpus -o report.html
      cuelang report corpus --by gender --add f0
    """
    if by and not api.holds_cues(cues):
        paths = [cues, *(corpus or ())]
        views.check_report_path(output)
        api.check_figures(figures)
        compared = cuelang.compare_groups(
            measuring.open(paths), by, tokens, add=add or (), within=within, baseline=baseline, run=measuring.run()
        )
        _save_groups(compared, output, figures, ["cuelang", "report", *_names(paths), *_given(context)], as_json)
        return
    if not corpus:
        raise typer.BadParameter("give the cues and then the corpus, or only the corpus and --by to compare groups")
    if by or add or tokens or within or baseline:
        raise typer.BadParameter("to compare groups, give the corpus and --by, and no cues")
    files = api.prepare(cues, corpus, figures=figures)
    views.check_report_path(output)
    tuning = cuelang.Strategy(strategy.value, strong_precision)
    speech, run = measuring.open(corpus), measuring.run()
    made = cuelang.report(files, speech, errors=errors, strategy=tuning, models=models, min_tokens=min_tokens, run=run)
    o.warn_of(made.result.notices)
    rules_folder = views.UNTUNED_FOLDER if made.untuned else views.TUNED_FOLDER
    command = ["cuelang", "report", rules_folder, *_names(corpus), *_given(context)]
    o.warn_of(cuelang.save_report(made, output, audio=not no_audio, command=command))
    if figures:
        o.warn_of(cuelang.save_figures(made, figures))
    excerpts = 0 if no_audio else sum(error.scene is not None for error in made.errors)
    if as_json:
        o.show_json({"output": str(output), "excerpts": excerpts, "held_out": None, **made.result.as_json()})
    else:
        o.show(views.report_summary(made), soft_wrap=True)
        where = f"The report is in {output}"
        o.show(f"{where}, and its figures are in {figures}" if figures else where)
    if excerpts:
        o.tell("It embeds a short audio excerpt of each error shown; if the speech may not be shared, add --no-audio.")


def _save_groups(
    compared: "cuelang.GroupReport", output: Path, figures: Path | None, command: Sequence[str], as_json: bool
) -> None:
    o.warn_of(compared.notices)
    o.warn_of(cuelang.save_group_report(compared, output, figures=figures, command=command))
    if as_json:
        o.show_json({"output": str(output), **compared.as_json()})
        return
    o.show(views.groups_view(compared))
    o.show(f"\nThe report is in {output}" + (f", and its figures are in {figures}" if figures else ""))


def _given(context: typer.Context) -> Iterator[str]:
    """The options that were changed from their defaults."""
    for option in context.command.params:
        value = context.params.get(option.name or "")
        if option.name in _NOT_REPEATED or value in (option.default, None, (), []):
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            yield option.opts[0]
            if option.name in ("phones", "measures"):  # these may name files
                yield from _names([Path(each)])
            elif each is not True:  # a flag has no value
                yield str(each)


def _names(paths: Sequence[Path]) -> list[str]:
    """The page is sent to others, so it tells neither where the files lie nor whose home folder that is."""
    wholes = [path.resolve() if path.name in ("", "..") else path for path in paths]
    names = ["corpus" if path.name in ("", Path.home().name) else path.name for path in wholes]
    return [name if names.count(name) == 1 else f"{i}/{name}" for i, name in enumerate(names, 1)]


class ExportFormat(StrEnum):
    TABLES = "tables"
    HTK = "htk"
    DOT = "dot"
    SVG = "svg"
    PDF = "pdf"


_DRAWN = (ExportFormat.PDF, ExportFormat.SVG, ExportFormat.DOT)
_BY_SUFFIX = {".json": ExportFormat.TABLES, ".gv": ExportFormat.DOT, "": ExportFormat.HTK} | {
    f".{form}": form for form in _DRAWN
}


def export(
    cues: o.Cues,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write to this file or folder. A name that ends in .pdf, .svg or .dot gets a drawing, and one "
            "that ends in .json gets lookup tables. A name with no ending is a folder for HTK's files.",
        ),
    ],
    form: Annotated[
        ExportFormat | None, typer.Option("--format", help="Write this format, whatever the ending of OUT.")
    ] = None,
    phone: Annotated[
        str | None, typer.Option(metavar="IPA", help="If each phone has its own trees, draw a tree of this phone.")
    ] = None,
    state: Annotated[
        int, typer.Option(min=1, metavar="N", help="With --phone, draw the tree of this state of the phone.")
    ] = 1,
) -> None:
    """Draw a tuned tree, or write it for another program.

    A drawing suits a paper or a slide. Lookup tables and HTK's format are for speech recognizers. CUES must be rules
    that `cuelang optimize` has tuned.

    \b
    Example:
      cuelang export tuned -o tree.pdf
    """

    form = form or _BY_SUFFIX.get(output.suffix.lower())
    if form is None:
        raise typer.BadParameter(f"{output.name} must end in .pdf, .svg, .dot or .json, or else give --format")
    if phone and form not in _DRAWN:
        raise typer.BadParameter("--phone picks a tree to draw; tables and HTK's files hold all the trees")
    if form == ExportFormat.TABLES:
        o.warn_of(cuelang.export_tables(cues, output))
    elif form == ExportFormat.HTK:
        o.warn_of(cuelang.export_htk(cues, output))
    else:
        o.warn_of(cuelang.save_tree(cues, output, phone, state, form=form.value))
    o.show(f"Wrote {output}")
