"""Bodies that compute a recursive function without its cost: loops, or a table of answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from insofar.search.bodies.arithmetic import ZERO, plus
from insofar.search.bodies.carrying import Carried
from insofar.search.bodies.printing import listed, show
from insofar.search.bodies.reading import Routine, item_type
from insofar.search.bodies.recurrences import (
    branches,
    cut,
    leaves,
    own_calls,
    position_of,
    recurrence,
    slice_facts,
    slicing,
    unslice,
    varying,
)
from insofar.search.bodies.terms import (
    Term,
    all_of,
    binary,
    conjuncts,
    name,
    number,
    size,
    substitute,
)
from insofar.search.bodies.writer import Writer

# Writes a body that leaves the function's value in a variable, or says that it does not apply.
Rule = Callable[[Writer, Routine, str], bool]


def rules_for(function: Routine) -> list[Rule]:
    """The best first. A sequence is best built from the left, by appending."""
    tree = branches(function.body, function.name)
    parts = [_around_call(leaf, function) for leaf in leaves(tree)]
    if any(each.is_binary("/") for values in varying(function).values() for each in values):
        return []
    appends = item_type(function.result_type) and any(each and each[2] for each in parts)
    carries = (rule := recurrence(function)) and rule.direction > 0
    return [bottom_up, top_down] if appends or carries else [top_down, bottom_up]


def bottom_up(writer: Writer, function: Routine, result: str) -> bool:
    """From the base case to the argument, keeping the last few values."""
    rule = recurrence(function)
    if rule is None:
        return False
    whole, sign = name(rule.parameter), rule.direction
    counter = name(writer.names.fresh("k", "pos"))

    def call_at(position: Term) -> Term:
        return function.call(**{rule.parameter: rule.argument(whole, position)})

    start = rule.base(unslice(function.applied(call_at(counter).args)), counter.value)
    if start is None:
        return False
    end = whole if not rule.sliced else size(whole) if sign > 0 else ZERO
    low, high = (start, end) if sign > 0 else (end, start)
    window = [result, *(writer.names.fresh("earlier") for _ in range(rule.window - 1))]
    with writer.block(f"if {show(binary('>=', low, high))}"):
        writer.line(f"return {show(writer.helpers.compiled(function.call()))};")
    for back, each in enumerate(window):
        first = writer.helpers.compiled(call_at(plus(start, -sign * back)))
        writer.line(f"{'var ' if back else ''}{each} := {show(first)};")
    following = call_at(plus(counter, sign))
    step = rule.step(following, [name(each) for each in window])
    carried = Carried(writer, [step] if sign > 0 else [], counter, low, high)
    writer.line(f"var {counter.value}: int := {show(start)};")
    writer.line(f"while {show(binary('<' if sign > 0 else '>', counter, end))}")
    writer.clause("invariant", all_of((binary("<=", low, counter), binary("<=", counter, high))))
    for back, each in enumerate(window):
        writer.clause("invariant", binary("==", name(each), call_at(plus(counter, -sign * back))))
    for invariant in carried.invariants:
        writer.clause("invariant", invariant)
    with writer.block():
        for fact in slice_facts(function.applied(following.args)):
            writer.line(f"assert {show(fact)};")
        carried.advance()
        value = writer.value((carried.terms or [step])[0])
        writer.line(f"{', '.join(window)} := {', '.join([show(value), *window[:-1]])};")
        writer.line(f"{counter.value} := {show(plus(counter, sign))};")
    if rule.sliced:
        writer.line(f"assert {show(rule.argument(whole, counter))} == {whole.value};")
    return True


def _around_call(leaf: Term, function: Routine) -> tuple[list[Term], Term, list[Term]] | None:
    """A leaf as a sum or product: what stands before its one recursive call, it, and the rest."""
    calls = own_calls(leaf, function.name)
    operands = list(_operands(leaf, leaf.value))
    if len(calls) != 1 or calls[0] not in operands:
        return None
    slot = operands.index(calls[0])
    return operands[:slot], calls[0], operands[slot + 1 :]


def _operands(term: Term, symbol: str) -> Iterator[Term]:
    if term.is_binary("+", "*") and term.value == symbol:
        for each in term.args:
            yield from _operands(each, symbol)
    else:
        yield term


def top_down(writer: Writer, function: Routine, result: str) -> bool:
    """Follows the recursion as a loop, gathering what is added to each call as it goes."""
    tree = branches(function.body, function.name)
    recursive = [leaf for leaf in leaves(tree) if own_calls(leaf, function.name)]
    parts = [part for leaf in recursive if (part := _around_call(leaf, function))]
    symbols = {leaf.value for leaf in recursive if leaf.kind == "binary"}
    kind = function.result_type
    if len(parts) != len(own_calls(tree, function.name)) or len(symbols) > 1:
        return False
    symbol, ordered = next(iter(symbols), ""), item_type(kind) is not None
    units = {"int": number(int(symbol == "*")), "real": Term("literal", f"{int(symbol == '*')}.0")}
    unit = Term("display") if ordered else units.get(kind.replace("nat", "int"))
    unit = Term("literal", "{}") if kind.startswith("set<") and symbol == "+" else unit
    if symbol and unit is None:
        return False
    before = writer.names.fresh("gathered") if symbol else ""
    after = writer.names.fresh("after") if ordered and any(each[2] for each in parts) else ""
    for each in filter(None, (before, after)):
        writer.line(f"var {each}: {kind} := {show(unit or ZERO)};")

    def joined(*operands: Term) -> Term:
        present = [each for each in operands if each != name("")]
        total = present[0]
        for each in present[1:]:
            total = binary(symbol, total, each)
        return total

    state, variables, cuts = _declare_state(writer, function)
    writer.line("while true")
    for parameter in cuts:
        writer.clause("invariant", f"0 <= {variables[parameter]} <= |{parameter}|")
    for needed in conjuncts(all_of(function.clauses("requires"))):
        if needed.free & state.keys():
            writer.clause("invariant", substitute(needed, state))
    rest = joined(name(before), function.call(**state), name(after))
    writer.clause("invariant", binary("==", rest, function.call()))
    writer.clause("decreases", listed([substitute(each, state) for each in measure(function)]))

    def follow(node: Term) -> None:
        if node.kind == "if" and own_calls(node, function.name):
            with writer.block(f"if {writer.guard(unslice(node.args[0]))}"):
                follow(node.args[1])
            with writer.block("else"):
                follow(node.args[2])
            return
        part = _around_call(unslice(node), function)
        if part is None:
            writer.assign(result, joined(name(before), unslice(node), name(after)))
            writer.line("return;")
            return
        for fact in slice_facts(node):
            writer.line(f"assert {show(fact)};")
        left, call, right = part
        updates = {}
        if left or (right and not after):
            updates[before] = joined(name(before), *left, *([] if after else right))
        if after and right:
            updates[after] = joined(*right, name(after))
        for parameter, value in zip(function.parameters, call.args, strict=True):
            if parameter in state and value != state[parameter]:
                moved = position_of(value, cuts[parameter]) if parameter in cuts else value
                updates[variables[parameter]] = moved
        values = [writer.value(each) for each in updates.values()]
        writer.line(f"{', '.join(updates)} := {listed(values)};")

    with writer.block():
        follow(substitute(tree, state))
    return True


def _declare_state(
    writer: Writer, function: Routine
) -> tuple[dict[str, Term], dict[str, str], dict[str, int]]:
    """For each parameter that changes: its value, its variable, and which end is cut off it."""
    state, variables, cuts = {}, {}, {}
    for parameter, values in varying(function).items():
        whole = name(parameter)
        if direction := slicing(whole, values):
            variable, cuts[parameter] = writer.names.fresh("k", "pos"), direction
            state[parameter] = cut(whole, name(variable), direction)
            writer.line(f"var {variable}: int := {show(size(whole) if direction > 0 else ZERO)};")
            writer.line(f"assert {show(state[parameter])} == {parameter};")
        else:
            variable = writer.names.fresh(f"{parameter}_now")
            state[parameter] = name(variable)
            writer.line(f"var {variable}: {function.parameters[parameter]} := {parameter};")
        variables[parameter] = variable
    return state, variables, cuts


def measure(function: Routine) -> list[Term]:
    """The function's own, or the one that Dafny gives a function that states none."""
    kinds = function.parameters
    written = function.clauses("decreases") or [name(each) for each in varying(function)]
    return [
        size(each) if kinds.get(each.value, "").startswith(("seq", "string")) else each
        for each in written
    ]


def branches_out(function: Routine) -> bool:
    """Whether one call makes two others, each just a few steps smaller: exponential time."""
    changes = [each for values in varying(function).values() for each in values]
    if any(part.is_binary("/") for each in changes for part in each.walk()):
        return False
    tree = branches(function.body, function.name)
    return any(len(set(own_calls(leaf, function.name))) > 1 for leaf in leaves(tree))


def remembering(writer: Writer, function: Routine, method: str) -> None:
    """A whole method: it takes a table of the answers known, and gives it back with more."""
    changing = list(varying(function))
    old, new, key, result = map(writer.names.fresh, ("known", "table", "key", "answer"))
    single = len(changing) == 1
    fields = {
        each: name(key) if single else Term("member", str(slot), (name(key),))
        for slot, each in enumerate(changing)
    }
    key_types = ", ".join(function.parameters[each] for each in changing)
    table = f"map<({key_types}), {function.result_type}>"
    needs = [
        each for each in conjuncts(all_of(function.clauses("requires"))) if each.free & {*fields}
    ]

    def right(variable: str) -> str:
        stored = Term("index", args=(name(variable), name(key)))
        claim = all_of((*needs, binary("==", stored, function.call())))
        return f"forall {key} :: {key} in {variable} ==> {show(substitute(claim, fields), 3)}"

    parameters = f"{function.signature[:-1]}, {old}: {table})"
    writer.line(
        f"method {method}{parameters} returns ({result}: {function.result_type}, {new}: {table})"
    )
    for each in function.clauses("requires"):
        writer.clause("requires", each)
    writer.clause("requires", right(old))
    writer.clause("ensures", binary("==", name(result), function.call()))
    writer.clause("ensures", right(new))
    writer.clause("decreases", listed(measure(function)))
    writer.recursion[function.name] = lambda target, arguments: (
        f"{target}, {new} := {method}({listed(arguments)}, {new});"
    )
    here = f"({', '.join(changing)})"
    with writer.block():
        writer.line(f"{new} := {old};")
        with writer.block(f"if {here} in {new}"):
            writer.line(f"return {new}[{here}], {new};")
        writer.assign(result, function.body)
        writer.line(f"{new} := {new}[{here} := {result}];")
