"""Merge sort, with its proof, for any total order."""

from __future__ import annotations

from collections.abc import Mapping

from insofar.search.bodies.printing import show
from insofar.search.bodies.terms import Term, name, substitute
from insofar.search.bodies.writer import Writer


def merge_sort(
    sort: str, merge: str, kind: str, order: Term, writer: Writer
) -> Mapping[str, list[str]]:
    """`order` says that `x` may stand before `y`."""
    words = ("items", "left", "right", "out", "l", "r", "u", "v")
    items, left, right, out, i, j, u, v = map(writer.names.fresh, words)

    def before(one: str, other: str, *, code: bool = False) -> str:
        claim = substitute(order, {"x": name(one), "y": name(other)})
        return show(writer.helpers.compiled(claim) if code else claim, 4)

    def ordered(sequence: str) -> str:
        claim = before(f"{sequence}[{u}]", f"{sequence}[{v}]")
        return f"forall {u}, {v} :: 0 <= {u} < {v} < |{sequence}| ==> {claim}"

    def below(rest: str, place: str) -> str:
        claim = before(f"{out}[{u}]", f"{rest}[{place}]")
        return f"{place} < |{rest}| ==> forall {u} :: 0 <= {u} < |{out}| ==> {claim}"

    takes_left = before(f"{left}[{i}]", f"{right}[{j}]", code=True)
    merging = f"""\
method {merge}({left}: seq<{kind}>, {right}: seq<{kind}>) returns ({out}: seq<{kind}>)
  requires {ordered(left)}
  requires {ordered(right)}
  ensures {ordered(out)}
  ensures multiset({out}) == multiset({left}) + multiset({right})
{{
  {out} := [];
  var {i}, {j} := 0, 0;
  while {i} < |{left}| || {j} < |{right}|
    invariant 0 <= {i} <= |{left}| && 0 <= {j} <= |{right}|
    invariant {ordered(out)}
    invariant {below(left, i)}
    invariant {below(right, j)}
    invariant multiset({out}) == multiset({left}[..{i}]) + multiset({right}[..{j}])
    decreases |{left}| + |{right}| - {i} - {j}
  {{
    if {j} == |{right}| || ({i} < |{left}| && {takes_left}) {{
      assert {left}[..{i} + 1] == {left}[..{i}] + [{left}[{i}]];
      {out} := {out} + [{left}[{i}]];
      {i} := {i} + 1;
    }} else {{
      assert {right}[..{j} + 1] == {right}[..{j}] + [{right}[{j}]];
      {out} := {out} + [{right}[{j}]];
      {j} := {j} + 1;
    }}
  }}
  assert {left}[..{i}] == {left} && {right}[..{j}] == {right};
}}"""
    sorting = f"""\
method {sort}({items}: seq<{kind}>) returns ({out}: seq<{kind}>)
  ensures {ordered(out)}
  ensures multiset({out}) == multiset({items})
  ensures |{out}| == |{items}|
  ensures forall {u} :: {u} in {out} <==> {u} in {items}
  decreases |{items}|
{{
  if |{items}| <= 1 {{
    return {items};
  }}
  var {left} := {sort}({items}[..|{items}| / 2]);
  var {right} := {sort}({items}[|{items}| / 2..]);
  assert {items} == {items}[..|{items}| / 2] + {items}[|{items}| / 2..];
  {out} := {merge}({left}, {right});
  assert |multiset({out})| == |multiset({items})|;
  assert forall {u} :: {u} in {out} <==> {u} in multiset({out});
}}"""
    return {merge: merging.split("\n"), sort: sorting.split("\n")}
