"""Write and prove the code for a Dafny specification, and compile it to Python."""

from __future__ import annotations

import argparse

import insofar
from insofar.cli.console import has_colour, say, write
from insofar.cli.model_options import add_model_flags, model_from
from insofar.cli.options import add_shared_flags, settings_from
from insofar.core.results import Report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC.dfy", help="its methods' bodies are empty or absent")
    parser.add_argument("--description", default="", metavar="TEXT", help="the task, for a model")
    parser.add_argument("--tests", metavar="FILE", help='JSON: [{"args": [...], "expected": ...}]')
    parser.add_argument("--out", metavar="DIR", help="write NAME.dfy and NAME.py there")
    add_shared_flags(parser)
    add_model_flags(parser)


def run(options: argparse.Namespace) -> int:
    from insofar.report import synthesis

    settings = settings_from(options)
    result = insofar.synthesize(
        options.spec,
        description=options.description,
        tests=options.tests,
        out_dir=options.out,
        model=model_from(options),
        timeout=settings.timeout,
        progress=say,
    )
    if settings.format == "json":
        write(synthesis.render_json(result))
    else:
        write(synthesis.render_text(result, colour=has_colour()))
    return Report(results=(result,)).exit_code
