"""The commands that describe and measure a corpus."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cuelang
from cuelang import api, views
from cuelang.cli import options as o
from cuelang.cli.options import CorpusPaths, Json, Measuring, show, show_json, tell

if TYPE_CHECKING:
    from cuelang.tools.report.groups import GroupReport
    from cuelang.tools.review.session import Review
    from cuelang.tools.sample import CodingSample


def corpus(
    paths: CorpusPaths,
    files: Annotated[
        bool, typer.Option("--files", help="List every file, and say how it was used or why it was skipped.")
    ] = False,
    save: Annotated[
        bool,
        typer.Option(
            "--save",
            help="Save the --speakers, --phones and --tier that you give in the corpus's folder, as cuelang.txt. "
            "Later commands then use them without being told.",
        ),
    ] = False,
    json: Json = False,
    measuring: Measuring = Measuring(),
) -> None:
    """Show what cuelang finds in a corpus.

    It lists the speakers, tiers and phones, the columns that your cues can use, and the files that were skipped, with
    the reason. Run it first on any new corpus.

    \b
    Examples:
      cuelang corpus my-recordings
      cuelang corpus my-recordings --speakers folder --save
    """
    opened = measuring.read(paths)  # its warnings are part of the summary
    if save:
        for path in api.save_reading(opened, paths, measuring.speakers, measuring.phones, measuring.tier):
            tell(f"Saved in {path}; every command now reads the corpus this way.")
    summary = cuelang.describe_corpus(opened, run=measuring.run())
    if json:
        show_json(summary.as_json())
    else:
        show(views.corpus_view(summary, files))


def measure(
    corpus: o.CorpusPaths,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the table of tokens to this .csv or .tsv file."),
    ] = None,
    cues: Annotated[
        Path | None,
        typer.Option(
            "--cues",
            metavar="CUES",
            help="Measure the tokens that these cues study, with their settings. Add a column for each value that "
            "the cues use.",
        ),
    ] = None,
    add: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Add a column, as in --add 'early = F2 at 20%'. With --by, the added columns are the ones that "
            "are compared.",
        ),
    ] = None,
    long: Annotated[
        bool,
        typer.Option(
            "--long",
            help="Write one row for each time point of a track, such as --add 'F2 at <10..90 step 10> %', in place "
            "of one column for each.",
        ),
    ] = False,
    tokens: Annotated[
        str | None,
        typer.Option(metavar="PHONES", help="Measure these phones, such as vowel. The default is 'stop before vowel'."),
    ] = None,
    textgrids: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Also write TextGrids to this folder, in which you can correct the bursts, voicing onsets and "
            "formants in Praat. With --sample, they have a tier for your codes.",
        ),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Write only a sample of N tokens, for you to code by hand. It is spread evenly over speakers and "
            "classes.",
        ),
    ] = None,
    code: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="With --sample, give this name to the empty column and tier for your codes."),
    ] = None,
    by: o.GroupsBy = None,
    within: o.Within = None,
    baseline: o.Baseline = None,
    summary: o.SummaryFile = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Measure tokens into a table, or compare groups.

    The table has one row for each token, with measures such as VOT, burst spectrum and formants. You can open it in R
    or a spreadsheet. With --by, cuelang compares the means of groups, such as women and men. You need no cues for
    either.

    \b
    Examples:
      cuelang measure corpus -o stops.csv
      cuelang measure corpus -o vowels.csv --tokens vowel --add 'F2 at 20%'
      cuelang measure corpus --by gender --within phone --add VOT
    """
    cues, corpus = api.cues_and_corpus(cues, corpus)
    if sample and (by or long):
        raise typer.BadParameter(f"{'--by' if by else '--long'} cannot go with --sample")
    if not by and (summary or within or baseline):
        raise typer.BadParameter("--summary, --within and --baseline need --by, which names the groups")
    if not output and (long or not by):
        raise typer.BadParameter("name the table to write, as in -o tokens.csv")
    if code and not sample:
        raise typer.BadParameter("--code names the column to fill in by hand, so it needs --sample N")
    if sample and output:
        opened = measuring.open(corpus)
        drawn = cuelang.sample_corpus(opened, sample, tokens, code=code, cues=cues, add=add or (), run=measuring.run())
        _save_sample(drawn, output, textgrids, as_json)
        return
    opened = measuring.open(api.with_corrections(corpus, textgrids))
    api.check_measurements(output, summary, textgrids, opened)
    run, add, by = measuring.run(), add or [], by or []
    if not (opened.recordings or output or textgrids):  # A token table has its measurements, and only lacks a summary.
        compared = cuelang.compare_groups(opened, by, tokens, add=add, within=within, baseline=baseline, cues=cues)
        _show_groups(compared, summary, as_json)
        return
    measured = cuelang.measure_corpus(
        opened, tokens, run=run, cues=cues, add=add, by=by, within=within, baseline=baseline, long=long
    )
    o.warn_of(measured.notices)
    if output:
        o.warn_of(measured.write(output))
    if summary:
        o.warn_of(measured.write_summary(summary))
    if textgrids:
        o.warn_of(measured.write_marks(textgrids))
    if as_json:
        o.show_json({"output": output and str(output), **measured.summary().as_json()})
    else:
        o.show(views.measure_view(measured.summary(), [path for path in (output, summary) if path], textgrids))


def _show_groups(compared: "GroupReport", summary: Path | None, as_json: bool) -> None:
    o.warn_of(compared.notices)
    if summary:
        o.warn_of(compared.write_summary(summary))
    if as_json:
        o.show_json({"output": None, **compared.as_json()})
        return
    o.show(views.groups_view(compared))
    if summary:
        o.show(f"\nWrote {summary}")


def _save_sample(drawn: "CodingSample", output: Path, textgrids: Path | None, as_json: bool) -> None:
    o.warn_of(drawn.measured.notices)
    o.warn_of(drawn.write(output))
    if textgrids:
        o.warn_of(drawn.write_textgrids(textgrids))
    if as_json:
        o.show_json({"output": str(output), **asdict(drawn.summary())})
    else:
        o.show(views.sample_view(drawn.summary(), output, textgrids))


def review(
    corpus: o.CorpusPaths,
    cues: Annotated[
        Path | None,
        typer.Option(
            "--cues", metavar="CUES", help="Review the tokens that these cues study, with their classes and settings."
        ),
    ] = None,
    tokens: Annotated[
        str | None,
        typer.Option(metavar="PHONES", help="Review these phones, such as vowel. The default is 'stop before vowel'."),
    ] = None,
    fixes: Annotated[Path, typer.Option(metavar="DIR", help="Keep the corrections and ratings in this folder.")] = Path(
        "fixes"
    ),
    rater: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Open the page for blind rating only, and save the ratings under this rater's name. The rater "
            "does not see the automatic values.",
        ),
    ] = None,
    agreement: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write how well the blind ratings agree to this .csv or .tsv file. No page is opened."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help="Serve the page on this port of your own computer. By default any free port is used.",
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the page's address without opening a browser.")
    ] = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Listen to tokens in a browser, and correct or code them.

    You can correct the automatic measurements, code tokens by ear, or rate a random sample blind. Your work is saved in
    a folder of its own, and your recordings and TextGrids are not changed. To use the corrections, give that folder
    after the corpus in any other command.

    \b
    Examples:
      cuelang review corpus
      cuelang measure corpus fixes -o stops.csv
    """
    if measuring.ignore_marks:
        raise typer.BadParameter("--ignore-marks cannot go with a review, which is there to make marks")

    def opened() -> "Review":
        ready = api.open_review(cues, corpus, tokens, fixes, measuring.read, measuring.run())
        o.warn_of([*ready.corpus.notices, *ready.tokens.notices])
        return ready

    if agreement:
        checking = opened().checking()
        o.warn_of(checking.write(agreement))
        o.show(views.agreement_view(checking, agreement))
        return
    with views.listening(port or 0) as address:
        typer.echo(address.url)  # before the corpus is measured; a browser that comes early waits
        ready = opened()
        tell(f"{len(ready.tokens):,} tokens. Each change is saved at once in {fixes}. To stop, press Ctrl-C.")
        views.serve(ready, address, rater or "", browser=not no_browser)
    tell(views.parting_words(ready))


def cache(
    clear: Annotated[
        bool,
        typer.Option(
            "--clear", help="Delete the stored measurements. Recordings are measured again when they are next needed."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Show or delete the stored measurements.

    cuelang stores what it measures, so that the next run need not read the audio again. This command shows where that
    store is and how large it is.

    \b
    Examples:
      cuelang cache
      cuelang cache --clear
    """
    use = cuelang.clear_cache() if clear else cuelang.cache_use()
    if as_json:
        show_json({"folder": str(use.folder), "recordings": use.recordings, "bytes": use.size, "cleared": clear})
    else:
        typer.echo(views.cache_view(use, clear))
