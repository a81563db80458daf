"""AxDafny's loop: propose, judge, search, review, remember, and start fresh."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from insofar.agents.budget import Budget, BudgetSpentError, Meter, Usage
from insofar.agents.caller import DEFAULT_REPLY_TOKENS, Caller
from insofar.agents.examiner import Examiner, Trial
from insofar.agents.layout import restore_layout
from insofar.agents.proposals import NoProposalError, read_proposal
from insofar.agents.protocol import CallError, Model, ModelError, Prompt
from insofar.agents.roles import Goal, Roles, read_note, read_objection
from insofar.agents.transcript import digest, open_transcript
from insofar.agents.waiting import wait_for
from insofar.core.dafny.process import CancelledError, worker_threads
from insofar.core.dafny.runner import Run

if TYPE_CHECKING:
    from insofar.core.guard import Judgement

DEFAULT_ROUNDS = 20
_MOST_BARREN_ROUNDS = 5
_UNLIMITED = Budget()

T = TypeVar("T")


@dataclass(frozen=True)
class Solution:
    """`text` is the best so far, and never one that the guard's review or the reviewer refused.

    If `judgement` accepts it and it is not `solved`, the further check complained.
    """

    text: str
    judgement: Judgement | None
    solved: bool
    reason: str
    rounds: int
    usage: Usage
    transcript: Path | None = None


def subject_of(task: str, model: Model, goal: Goal, description: str) -> str:
    """What makes two runs the same job. The search's result is left out, as it may vary."""
    return digest(task, model.identity, goal, description)


def solve(
    task: str,
    *,
    model: Model,
    goal: Goal,
    judge: Callable[[str], Judgement],
    complete: Callable[[str], str],
    description: str = "",
    start: str | None = None,
    further_check: Callable[[str], str | None] | None = None,
    counterexamples: Callable[[str], Run] | None = None,
    rounds: int = DEFAULT_ROUNDS,
    candidates: int = 1,
    budget: Budget = _UNLIMITED,
    reply_tokens: int = DEFAULT_REPLY_TOKENS,
    transcript: Path | None = None,
    resume: bool = True,
    progress: Callable[[str], None] | None = None,
    cancel: threading.Event | None = None,
    halt: threading.Event | None = None,
) -> Solution:
    """`start` is what the search made of the task. With none, a proof is searched for first.

    `halt` is set as soon as the callbacks' work is no longer wanted; one that does not watch it is
    left to end by itself. Raises `ModelError`, and `CancelledError` once `cancel` is set.
    """
    meter, halt = Meter(budget), halt or threading.Event()
    say = progress or (lambda _: None)
    subject = subject_of(task, model, goal, description)
    with open_transcript(transcript, subject=subject, model=model.name, resume=resume) as record:
        if record.replies:
            say(f"resuming with {len(record.replies)} saved replies from {record.path}")
        loop = _Loop(
            Roles(task, goal, description),
            Caller(model, meter, record, reply_tokens=reply_tokens, progress=say),
            Examiner(judge, complete, further_check, counterexamples, halt),
            say,
            cancel or threading.Event(),
            halt,
        )
        try:
            reason = loop.run(start, rounds, candidates)
            finished = True
        except (BudgetSpentError, CallError) as error:
            reason = loop.explain(str(error))
            # After an outage, the replies that were paid for are kept for the next run.
            finished = isinstance(error, BudgetSpentError)
        finally:
            halt.set()
        best = loop.best
        solved = best is not None and best.passed
        reason = "" if solved else reason
        if best and best.complaint and best.reason not in reason:
            reason += f"; of the answer that verified: {best.reason}"
        if finished or solved:
            record.end(solved=solved, reason=model.secrets.hide(reason))
    text, judgement = (best.text, best.judgement) if best else (start or task, None)
    return Solution(text, judgement, solved, reason, loop.round, meter.usage, record.path)


class _Loop:
    def __init__(
        self,
        roles: Roles,
        caller: Caller,
        examiner: Examiner,
        say: Callable[[str], None],
        cancel: threading.Event,
        halt: threading.Event,
    ) -> None:
        self.best: Trial | None = None
        self.round = 0
        self._roles = roles
        self._caller = caller
        self._examiner = examiner
        self._say = say
        self._cancel = cancel
        self._halt = halt
        self._last_fault = ""
        self._objections: dict[str, str | None] = {}
        self._reviewing = threading.Lock()
        self._keeping = threading.Lock()

    def run(self, start: str | None, rounds: int, candidates: int) -> str:
        """Returns why it gave up."""
        last = self._starting_point(start)
        note, fault, barren = "", "", 0
        remembered = {last.text} if last else set()
        for number in range(1, rounds + 1):
            if last and last.passed:
                break
            is_saved = self._caller.has_saved(self._memory_step)
            if number > 1 and last and (is_saved or last.text not in remembered):
                remembered.add(last.text)
                note = self._remember(last, note)
            feedback = self._feedback(last) if last else ""
            if fault:
                feedback = f"Your last reply could not be used: {fault}.\n\n{feedback}".strip()
            attempt = last.text if last else ""
            prompts = [
                self._roles.proposer(attempt, feedback, note, place, candidates)
                for place in range(1, candidates + 1)
            ]
            self._say(f"round {number} of {rounds}: asking the model")
            outcome = self._play(number, prompts)
            if isinstance(outcome, Trial):
                last, fault, barren = outcome, "", 0
            else:
                fault, barren = outcome, barren + 1
            self._last_fault = outcome.reason if isinstance(outcome, Trial) else outcome
            if barren == _MOST_BARREN_ROUNDS:
                return self.explain(f"the model gave no program in {barren} rounds in a row")
        return self.explain(f"no answer passed in {rounds} round{'s' * (rounds != 1)}")

    def explain(self, ending: str) -> str:
        return f"{ending}; in the last round, {self._last_fault}" if self._last_fault else ending

    def _starting_point(self, start: str | None) -> Trial | None:
        if start is None and self._roles.goal == "code":
            return None
        text = self._roles.task if start is None else start
        trial = self._wait(lambda: self._examiner.examine(text, search=start is None))
        self._keep(trial)
        return trial

    def _play(self, number: int, prompts: list[Prompt]) -> Trial | str:
        """The round's best trial, or what was wrong with the replies if none held a program."""
        steps = {f"round {number} proposer {at}": each for at, each in enumerate(prompts, 1)}
        saved = {step: each for step, each in steps.items() if self._caller.has_saved(step)}
        unpaid = {step: each for step, each in steps.items() if step not in saved}
        trials: dict[str, Trial] = {}
        fault, stopped = "", None
        with worker_threads(len(prompts), self._halt) as pool:
            # A saved reply may be the answer, so those go first.
            for batch in (saved, unpaid):
                futures = {pool.submit(self._try, number, *each): each[0] for each in batch.items()}
                pending = as_completed(futures)
                while (future := self._wait(partial(next, pending, None))) is not None:
                    try:
                        trial: Trial = future.result()
                        trials[futures[future]] = trial
                    except NoProposalError as error:
                        fault = str(error)
                    except (BudgetSpentError, CallError) as error:
                        stopped = error
                    except CancelledError:
                        self._check()
                        raise
                    else:
                        if trial.passed:
                            self._halt.set()
                            return trial
        if trials:
            return trials[min(trials, key=lambda step: (trials[step].distance, step))]
        if stopped and not fault:
            raise stopped
        return fault

    def _try(self, number: int, step: str, prompt: Prompt) -> Trial:
        reply = self._caller.ask(step, prompt, self._halt)
        self.round = number
        proposal = read_proposal(reply, self._roles.task)
        if self._roles.goal == "proof":
            proposal = restore_layout(self._roles.task, proposal)
        trial = self._wait(lambda: self._examiner.examine(proposal))
        if trial.passed:
            trial = replace(trial, objection=self._review(proposal, trial.text))
        self._keep(trial)
        return trial

    def _review(self, proposal: str, completed: str) -> str | None:
        """The guard has accepted the text, so a review that cannot be had does not hold it back."""
        # Named by the proposal: the hints that the search adds to it may vary between runs.
        step = f"reviewer {digest(proposal)}"
        with self._reviewing:
            if step not in self._objections:
                try:
                    reply = self._caller.ask(step, self._roles.reviewer(completed), self._halt)
                except (BudgetSpentError, CallError, ModelError) as error:
                    self._say(f"the guard accepted an answer, and it goes unreviewed: {error}")
                    return None
                except CancelledError:
                    # Running out of time also halts the run.
                    if self._caller.meter.seconds_left > 0:
                        raise
                    return None
                self._objections[step] = read_objection(reply)
            return self._objections[step]

    @property
    def _memory_step(self) -> str:
        return f"round {self.round} memory"

    def _remember(self, trial: Trial, note: str) -> str:
        # The last call is better spent on a proposal.
        if self._caller.meter.calls_left > 1:
            prompt = self._roles.memory(trial.text, self._feedback(trial), note)
            step = self._memory_step
            with contextlib.suppress(BudgetSpentError, CallError):
                reply = self._wait(lambda: self._caller.ask(step, prompt, self._halt))
                return read_note(reply) or note
        return note

    def _feedback(self, trial: Trial) -> str:
        return self._wait(lambda: self._examiner.feedback(trial))

    def _keep(self, trial: Trial) -> None:
        with self._keeping:
            if trial.usable and (self.best is None or trial.distance < self.best.distance):
                self.best = trial

    def _wait(self, work: Callable[[], T]) -> T:
        try:
            return wait_for(work, self._check, self._halt)
        except CancelledError:
            self._check()
            raise

    def _check(self) -> None:
        if self._cancel.is_set():
            raise CancelledError
        self._caller.meter.check_time()
        if self._halt.is_set():
            raise CancelledError
