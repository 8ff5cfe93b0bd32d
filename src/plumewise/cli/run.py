"""`plumewise run`: the Snakefile, on the given studies, with a calm screen."""

import contextlib
import io
import json
import logging
import os
import sys
import threading
from argparse import ArgumentParser, Namespace
from pathlib import Path

from snakemake.cli import args_to_api, parse_args
from snakemake.logging import logger

from plumewise.errors import FAILED, NO_ANSWER
from plumewise.jobs.ownership import check_writable
from plumewise.jobs.studies import has_answers, load_studies, print_answers

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow; an editable install finds it in the checkout.
WORKFLOW = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]

# A failed job has already said why, in its own words.
REPEATS = (
    "Signals.SIGINT",
    "returned non-zero exit status 1.",
    "Removing output files",
    "At least one job did not",
)


def run(paths: list[str], cores: str | None, profile: str | None, others: list[str]) -> int:
    flags = ["--snakefile", str(WORKFLOW / "Snakefile"), *others]
    if cores or not profile:
        flags += ["--cores", cores or "all"]
    if profile:
        bundled = WORKFLOW / "profiles" / profile
        flags += [
            "--profile",
            str(bundled) if bundled.is_dir() and not Path(profile).exists() else profile,
        ]
    parser, options = _parse(flags)
    if options.directory:
        paths = [str(Path(path).absolute()) for path in paths]
        Path(options.directory).mkdir(parents=True, exist_ok=True)
        os.chdir(options.directory)
        options.directory = None
    check_writable()
    names = list(load_studies(paths))
    options.config = [
        *(options.config or []),
        f"studies={json.dumps(paths)}",
        "print_answers=False",
    ]
    looks_only = options.dryrun or options.dag or options.rulegraph or options.summary
    computes = not (looks_only or options.report or options.unlock)
    if computes and not options.verbose:
        logger.addFilter(_worth_showing)
    succeeded = args_to_api(options, parser)
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()  # The scheduler's last alarm would delay the exit by a second.
    if not succeeded:
        if computes:
            print("Stopped. The same command carries on from here.", file=sys.stderr)
        return FAILED
    if computes:
        print_answers(names)
    return NO_ANSWER if computes and not has_answers(names) else 0


def _parse(flags: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Snakemake announces its profile as it parses. That is dropped unless parsing fails."""
    said = io.StringIO()
    try:
        with contextlib.redirect_stderr(said):
            return parse_args(flags)
    except SystemExit:
        print(*said.getvalue().splitlines()[-1:], file=sys.stderr)
        raise


def _worth_showing(record: logging.LogRecord) -> bool:
    event, text = str(getattr(record, "event", "")), str(record.msg)
    if record.levelno >= logging.WARNING:
        return "job_error" not in event.lower() and not any(part in text for part in REPEATS)
    return "progress" in event.lower() or text.startswith("Nothing to be done")
