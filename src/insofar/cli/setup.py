"""Get Dafny now, and not on first use."""

from __future__ import annotations

import argparse

from insofar.cli.console import say


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no arguments."""


def run(options: argparse.Namespace) -> int:
    from insofar.core.dafny.toolchain import ToolchainError, ensure_toolchain

    try:
        versions = ensure_toolchain(say).versions
    except ToolchainError as error:
        say(f"error: {error}")
        return 2
    say("ready: " + ", ".join(f"{name} {version}" for name, version in versions.items()))
    return 0
