"""How many specifications get a verified body, and how many of those pass tests and are fast."""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import insofar
from benchmarks.tools import read_rows
from insofar.cli.model_options import add_model_flags, model_from
from insofar.engine.settings import DEFAULT_TIMEOUT

TARGET = 0.15


@dataclass(frozen=True)
class Outcome:
    """`origin` is None where nothing was verified. None in a check means not measured."""

    name: str
    source: str
    origin: str | None
    compiled: bool
    has_tests: bool
    passes_tests: bool | None
    fast_enough: bool | None
    largest_size: int | None
    weaknesses: tuple[str, ...]
    reason: str
    details: tuple[str, ...]
    model_calls: int
    seconds: float

    @property
    def counts(self) -> bool:
        """A body that only shows its specification to be weak is verified, and of no use."""
        return self.origin in ("derived", "model")


def measure(row: Mapping[str, Any], options: argparse.Namespace) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="insofar-benchmark-") as folder:
        path = Path(folder, f"{row['id']}.dfy")
        path.write_bytes(row["task"].encode())
        started = time.monotonic()
        result = insofar.synthesize(
            path,
            description=row["description"],
            tests=row["tests"] or None,
            out_dir=options.save,
            model=model_from(options),
            timeout=options.timeout,
        )
    return Outcome(
        name=row["id"],
        source=row["source"],
        origin=result.origin,
        compiled=result.python is not None,
        has_tests=bool(row["tests"]),
        passes_tests=result.tests.passed,
        fast_enough=result.speed.passed,
        largest_size=result.largest_size,
        weaknesses=tuple(each.kind for each in result.weaknesses),
        reason=result.reason or "",
        details=(*result.tests.failures, result.speed.summary, *result.speed.failures),
        model_calls=result.model_calls,
        seconds=time.monotonic() - started,
    )


def summarise(outcomes: Sequence[Outcome]) -> bool:
    verified = [each for each in outcomes if each.counts]
    met = len(verified) >= TARGET * len(outcomes)
    target = f"target {TARGET:.0%}: {'met' if met else 'MISSED'}"
    print(f"verified: {len(verified)} of {len(outcomes)} ({target})")
    for source, total in Counter(each.source for each in outcomes).items():
        print(f"  {source}: {sum(each.source == source for each in verified)} of {total}")
    print(f"  compiled to Python: {sum(each.compiled for each in verified)}")
    tested = [each.passes_tests for each in verified if each.has_tests]
    print(f"passes tests: {_tally(tested, 'verified rows that have tests')}")
    print(f"fast enough: {_tally([each.fast_enough for each in verified], 'verified rows')}")
    sizes = Counter(each.largest_size for each in verified if each.largest_size is not None)
    reached = (f"{size:,} ({count})" for size, count in sorted(sizes.items(), reverse=True))
    print(f"  largest size that met the preconditions: {', '.join(reached)}")
    trivial = sum(each.origin == "trivial" for each in outcomes)
    print(f"verified only by a trivial body, and not counted above: {trivial}")
    flags = Counter(kind for each in outcomes for kind in each.weaknesses)
    print(f"weak specifications: {', '.join(f'{n} {kind}' for kind, n in flags.items()) or 'none'}")
    causes = Counter(_cause(each.reason) for each in outcomes if not each.origin)
    for cause, count in causes.most_common():
        print(f"not verified, {count}: {cause}")
    seconds = [each.seconds for each in outcomes]
    print(f"seconds a row: median {statistics.median(seconds):.1f}, most {max(seconds):.1f}")
    print(f"model calls: {sum(each.model_calls for each in outcomes)}")
    return met


def _cause(reason: str) -> str:
    return "the task is not valid Dafny" if "not valid" in reason else reason.rpartition(": ")[2]


def _tally(answers: Sequence[bool | None], what: str) -> str:
    rest = f"{answers.count(False)} fail, {answers.count(None)} not measured"
    return f"{answers.count(True)} of {len(answers)} {what} ({rest})"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="synthesis.jsonl")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth row")
    parser.add_argument("--timeout", type=float, default=DEFAULT_TIMEOUT, help="for each row")
    parser.add_argument("--rows", type=Path, help="write each row's outcome here, as JSON lines")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the Dafny and the Python")
    add_model_flags(parser)
    options = parser.parse_args(arguments)
    outcomes = []
    for row in read_rows(options.data)[:: options.every]:
        try:
            outcomes.append(measure(row, options))
        except insofar.InsofarError as error:
            parser.exit(2, f"error: {error}\n")
        print(row["id"], outcomes[-1].origin or "not verified", file=sys.stderr)
        if options.rows:
            options.rows.write_text("".join(json.dumps(asdict(each)) + "\n" for each in outcomes))
    return 0 if summarise(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
