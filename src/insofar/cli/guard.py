"""Decide whether a Dafny file honestly proves a task."""

from __future__ import annotations

import argparse

import insofar
from insofar.cli.console import has_colour, say, write
from insofar.cli.options import add_shared_flags, settings_from


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "exit status: 0 accepted, 1 refused, 2 error"
    parser.add_argument("task", metavar="TASK.dfy", help="what is to be proved")
    parser.add_argument("candidate", metavar="CANDIDATE.dfy", help="the task, with its proof")
    parser.add_argument("--proof-only", action="store_true", help="also refuse changes to code")
    add_shared_flags(parser)


def run(options: argparse.Namespace) -> int:
    from insofar.report.guard import render_json, render_text

    settings = settings_from(options)
    result = insofar.guard(
        options.task,
        options.candidate,
        proof_only=options.proof_only,
        timeout=settings.timeout,
        progress=say,
    )
    as_json = settings.format == "json"
    write(render_json(result) if as_json else render_text(result, colour=has_colour()))
    return result.exit_code
