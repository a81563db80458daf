"""Asks Dafny about many declarations in one run. Its answers are hints: they prove nothing."""

from __future__ import annotations

import re
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from insofar.core.dafny.runner import INPUT_NAME, Diagnostic, verify
from insofar.core.dafny.toolchain import Toolchain
from insofar.search.bodies.code import OPTIONAL, Names
from insofar.search.bodies.reading import Routine, Specification

_WORD = re.compile(r"[A-Za-z_][\w'?]*")
# The count of resources is the real limit, as it does not depend on the machine or its load.
_SOLVER_SECONDS = 15
_RESOURCES = "4000000"


class UnresolvedError(Exception):
    """Dafny refuses the specification itself: a name is unknown, say, or a type is wrong."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


class OutOfTimeError(Exception):
    pass


@dataclass(eq=False)
class Trial:
    """A declaration called `name`; or, with no name, the lines after the goal's own header.

    `verified` is None until Dafny has decided. `resolved` says that it is at least valid Dafny.
    """

    lines: list[str]
    name: str = ""
    verified: bool | None = None
    resolved: bool = False

    @property
    def words(self) -> set[str]:
        return {word for line in self.lines for word in _WORD.findall(line)}

    def learn(self, correct: bool, failed_lines: set[int]) -> None:
        """Drops the guesses that failed, and stays undecided if there were any."""
        guesses = {at for at, line in enumerate(self.lines) if line.endswith(OPTIONAL)}
        wrong = guesses & failed_lines
        self.resolved = True
        self.lines = [line for at, line in enumerate(self.lines) if at not in wrong]
        if not wrong:
            self.verified = correct and not failed_lines


@dataclass(frozen=True)
class Bench:
    toolchain: Toolchain
    specification: Specification
    goal: Routine
    deadline: float
    cancel: threading.Event | None

    def run(self, trials: Sequence[Trial], helpers: Mapping[str, Trial]) -> None:
        """Decides what one run can. `helpers` are declared for the trials to call."""
        marker = Names(self.specification.words).fresh("OnTrial")
        text, end = self.specification.text, self.goal.node.end
        lines = text[:end].split("\n")
        first_added = len(lines) + 1
        # For each line of the text: the trial that it belongs to, and which of its lines it is.
        owners: dict[int, tuple[Trial, int]] = {}

        def add(trial: Trial, header: Sequence[str], body: Sequence[str]) -> None:
            for at, line in enumerate((*header, *body), -len(header)):
                lines.append(line)
                owners[len(lines)] = (trial, at)

        for helper in helpers.values():
            add(helper, (), placed(self.goal, helper.lines))
        for number, trial in enumerate(trials):
            if trial.name:
                own = re.compile(rf"(?<![\w'.]){re.escape(trial.name)}(?![\w'?])")
                renamed = [own.sub(f"{marker}{number}", line) for line in trial.lines]
                add(trial, (), placed(self.goal, renamed))
            else:
                add(trial, self._header(f"{marker}{number}"), trial.lines)
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            raise OutOfTimeError
        run = verify(
            self.toolchain,
            "\n".join(lines) + "\n" + text[end:],
            timeout=seconds,
            solver_timeout=_SOLVER_SECONDS,
            options=("--allow-warnings", "--filter-symbol", marker, "--resource-limit", _RESOURCES),
            cancel=self.cancel,
        )
        if run.exceeded == "time":
            raise OutOfTimeError
        errors = [each for each in run.diagnostics if each.is_error]
        if invalid := [each for each in errors if each.source != "Verifier"]:
            ours = [owners[each.line][0] for each in invalid if _line(each) in owners]
            foreign = [each for each in invalid if _line(each) not in owners]
            # Only a fault of syntax can spill from our lines into the user's.
            if foreign and not (ours and foreign[0].source == "Parser"):
                raise UnresolvedError(_moved(foreign[0], first_added, len(lines)))
            for trial in ours:
                trial.verified = False
            return
        failed: defaultdict[Trial, set[int]] = defaultdict(set)
        for error in errors:
            if _line(error) in owners:
                trial = owners[error.line][0]
                places = (owners.get(_line(each)) for each in (error, *error.related))
                failed[trial] |= {place[1] for place in places if place and place[0] is trial}
        outcomes = {
            key.rpartition(".")[2]: each.outcome for key, each in (run.symbols or {}).items()
        }
        for number, trial in enumerate(trials):
            # A declaration with nothing to prove is not in the log.
            correct = outcomes.get(f"{marker}{number}", "Correct") == "Correct"
            trial.learn(correct and None not in (run.symbols, run.trailer), failed[trial])

    def _header(self, new_name: str) -> list[str]:
        node, text = self.goal.node, self.specification.text
        token = next(each for each in node.parts if each.text == node.value)
        body = node.get("body")
        end = body.start if body else node.end
        return f"{text[node.start : token.start]}{new_name}{text[token.end : end]}".split("\n")


def placed(goal: Routine, declaration: Sequence[str]) -> list[str]:
    """A helper of a static method must be static too."""
    return [("static " if goal.node.has("static") else "") + declaration[0], *declaration[1:]]


def _line(diagnostic: Diagnostic) -> int:
    return diagnostic.line if diagnostic.file == INPUT_NAME else 0


def _moved(diagnostic: Diagnostic, first_added: int, last_added: int) -> Diagnostic:
    """Back at its line in the user's text."""
    if _line(diagnostic) <= last_added:
        return diagnostic
    return replace(diagnostic, line=diagnostic.line - (last_added - first_added + 2))
