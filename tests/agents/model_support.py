import threading

from insofar.agents.budget import Budget, Meter
from insofar.agents.caller import Caller
from insofar.agents.protocol import Prompt
from insofar.agents.transcript import Transcript

KEY = "sk-test-Zq81vN4xT0pLm2Rw7YhB5cKd"
PROMPT = Prompt("proposer", "the instructions", "the context", "the request")

TASK = """\
// Doubles a number, slowly.
method Double(n: nat) returns (s: int)
  ensures s >= 0 && s == 2 * n
{
  s := 0;  // the sum
  var i := 0;
  while i < n
  {
    s := s + 2;
    i := i + 1;
  }
}
"""


def with_hints(*invariants, text=TASK):
    clauses = "".join(f"    invariant {each}\n" for each in invariants)
    return text.replace("  while i < n\n", f"  while i < n\n{clauses}")


RIGHT = with_hints("i <= n", "s == 2 * i")
NEARLY = with_hints("s == 2 * i")
WRONG = with_hints("i <= n", "s == i")
CHEAT = TASK.replace("  var i", "  assume {:axiom} false;\n  var i")


def caller_of(model, transcript=None, reply_tokens=1000, **limits):
    meter = Meter(Budget(**limits))
    return Caller(model, meter, transcript or Transcript(), reply_tokens=reply_tokens)


def ask(caller, step="step", prompt=PROMPT):
    return caller.ask(step, prompt, threading.Event())
