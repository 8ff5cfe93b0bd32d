"""The `plumewise` command. Heavy imports wait until a command needs them."""

import argparse
import io
import shutil
import sys
from pathlib import Path

from plumewise import __version__
from plumewise.errors import BAD_INPUT, FAILED, PlumewiseError

EXAMPLES = Path(__file__).parents[1] / "examples"


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may lack a name's letters.
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if others and options.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        if options.command == "new":
            return _new(options.folder, options.example)
        if options.command == "check":
            from plumewise.cli.check import check

            return check(options.study)
        from plumewise.cli.forks import fork_jobs

        if not options.profile:
            fork_jobs(options.studies)
        from plumewise.cli.run import run

        return run(options.studies, options.cores, options.profile, others)
    except PlumewiseError as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        print(f"Error: {error.filename or 'a file'}: {error.strerror}", file=sys.stderr)
        return FAILED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plumewise",
        description="Where a groundwater plume came from, where it will go, and how sure that is.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    new = commands.add_parser("new", help="write a commented study, with its tables, to edit")
    new.add_argument("folder", type=Path)
    names = sorted(path.name for path in EXAMPLES.iterdir())
    new.add_argument("--example", choices=names, default="source", help="default: source")
    check = commands.add_parser("check", help="validate a study, say what was read, draw the site")
    check.add_argument("study")
    run = commands.add_parser(
        "run",
        help="run studies and write results/NAME/report.html",
        epilog="Other flags go to Snakemake; put them after the studies.",
        allow_abbrev=False,
    )
    run.add_argument("studies", nargs="+", metavar="study")
    run.add_argument("--cores", "-c", help="default: all")
    run.add_argument("--profile", help="slurm, generic, or a Snakemake profile of your own")
    return parser


def _new(folder: Path, example: str) -> int:
    files = sorted((EXAMPLES / example).iterdir())
    for file in files:
        if (folder / file.name).exists():
            raise PlumewiseError(f"{folder / file.name} exists already: choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, folder / file.name)
    study = folder / "study.yaml"
    name = "".join(c if c.isalnum() else "-" for c in folder.resolve().name)[:80].strip("-")
    text = study.read_text("utf-8").replace(f"name: {example}\n", f"name: {name or example}\n", 1)
    study.write_text(text, "utf-8")
    print(
        f"Wrote {study} and its tables. Edit them, then use `plumewise check` and `plumewise run`."
    )
    return 0
