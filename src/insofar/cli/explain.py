"""Describe a rule, or list them all."""

from __future__ import annotations

import argparse

import insofar
from insofar.cli.console import write


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="such as shell-injection")


def run(options: argparse.Namespace) -> int:
    from insofar.engine.registry import all_rules
    from insofar.report.text import render_rule, render_rules

    write(render_rule(insofar.explain(options.rule)) if options.rule else render_rules(all_rules()))
    return 0
