"""Calls of lemmas: of the one being proved, for an induction, and of the program's others."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS, Declarations
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.paths import Path, expression_paths, field_of

_MOST_CALLS = 10
_RANK = 2


def induction(declarations: Declarations, lemma: Node) -> Iterator[Hint]:
    """The lemma calls itself wherever the functions that it speaks of call themselves."""
    steps = [*_following_functions(declarations, lemma), *_following_types(declarations, lemma)]
    calls = dict.fromkeys(_call(lemma, given, conditions) for given, conditions in steps)
    return (Hint("start", lemma["body"], text, _RANK) for text in list(calls)[:_MOST_CALLS])


def induction_measures(declarations: Declarations, lemma: Node) -> Iterator[Hint]:
    found = []
    for call, function in _recursive_uses(declarations, lemma):
        given = declarations.bindings(call, function)
        measure = function.clauses("decreases") or [
            terms.read(p.value) for p in function.all("parameter")
        ]
        found.append(", ".join(terms.substitute(each, given) for each in measure))
    for left, operator, right in (
        r
        for each in lemma.clauses("requires")
        for part in terms.conjuncts(each)
        for r in terms.relations(part)
    ):
        found += [f"{right.text} - {terms.wrap(left.text)}"] * (
            operator[0] == "<" and left.kind != "int"
        )
    found += [each.value for each in lemma.all("parameter")[1:]]
    own = {each.value for each in lemma.all("parameter")}
    usable = [
        text
        for text in dict.fromkeys(found)
        if (names := terms.free_names(terms.read(f"[{text}]"))) & own
        and not names & (_quantified(lemma) - own)
    ]
    return (Hint("clause", lemma, f"decreases {text}", 100) for text in usable[:5])


def usable_lemmas(declarations: Declarations, member: Node, unproved: Iterable[Node]) -> list[Node]:
    """Those about the member's functions. An unproved one must come first, to keep out cycles."""
    later = {each for each in unproved if each.start >= member.start}
    own = set(declarations.reached_from(member))
    return [
        each
        for each in declarations.members()
        if each.kind == "lemma"
        and each is not member
        and each not in later
        and not each.all("result")
        and declarations.home(each) in declarations.around(member)
        and member not in declarations.reached_from(each)
        and any(
            f in own
            for clause in each.clauses("ensures")
            for _, f in declarations.calls_in(clause, each)
        )
    ]


def instances(
    declarations: Declarations, lemmas: Sequence[Node], goals: Iterable[str], near: Node
) -> Iterator[str]:
    """Calls whose conclusions mention what the goals do, or what the goals unfold to."""
    wanted = [p for goal in goals for p in terms.closed_parts(terms.read(goal)) if p.kind == "call"]
    for body in [declarations.unfolded(call, near) for call in wanted]:
        inner = expression_paths(declarations, body, Path()) if body else ()
        calls = (terms.read(path.reading(part)) for part, path in inner if part.kind == "call")
        wanted += [
            each for each in calls if body and not terms.free_names(each) & _quantified(body)
        ]
    visible = declarations.variables_at(near)
    for lemma in lemmas:
        formals = {each.value: each for each in lemma.all("parameter")}
        patterns = [
            call
            for each in lemma.clauses("ensures")
            for call, _ in declarations.calls_in(each, lemma)
        ]
        found = []
        for pattern, term in itertools.product(patterns, wanted):
            if _matches(pattern, term, formals, given := dict[str, str]()):
                missing = [each for name, each in formals.items() if name not in given]
                options = (
                    [v.value for v in reversed(visible) if _may_be(v, each["type"])][:3]
                    for each in missing
                )
                for chosen in itertools.islice(itertools.product(*options), 4):
                    found.append(
                        _call(
                            lemma,
                            given | {f.value: v for f, v in zip(missing, chosen, strict=True)},
                            (),
                        )
                    )
        yield from list(dict.fromkeys(found))[:_MOST_CALLS]


def generalisations(declarations: Declarations, lemmas: Sequence[Node]) -> Iterator[str]:
    """Each lemma for all its arguments at once, which leaves the choice of them to the solver."""
    for lemma in lemmas:
        formals = lemma.all("parameter")
        if (
            formals
            and not lemma.all("type_parameter")
            and not any("array" in each.text for each in formals)
        ):
            variables = ", ".join(f"{each.value}: {each['type'].text}" for each in formals)
            requires, ensures = (
                terms.conjoin(each.text for each in lemma.clauses(kind))
                for kind in ("requires", "ensures")
            )
            call = f"{lemma.value}({', '.join(each.value for each in formals)});"
            condition = f" | {requires}" * (requires != "true")
            yield f"forall {variables}{condition}\n\tensures {ensures}\n{{\n\t{call}\n}}"


def _recursive_uses(declarations: Declarations, lemma: Node) -> Iterator[tuple[Node, Node]]:
    for clause in lemma.clauses("ensures") + lemma.clauses("requires"):
        for call, function in declarations.calls_in(clause, lemma):
            if declarations.is_recursive(function):
                yield call, function


def _following_functions(
    declarations: Declarations, lemma: Node
) -> Iterator[tuple[dict[str, str], Sequence[str]]]:
    formals = {each.value: each for each in lemma.all("parameter")}
    for call, function in _recursive_uses(declarations, lemma):
        body = declarations.unfolded(call, lemma)
        for part, path in expression_paths(declarations, body, Path()) if body else ():
            if declarations.callee(part, lemma, *FUNCTIONS) is function:
                given: dict[str, str] = {}
                inner = terms.read(path.reading(part))
                for outer, new in zip(call.all("argument"), inner.all("argument"), strict=False):
                    _matches(outer, new, formals, given)
                bound = _quantified(lemma) - formals.keys()
                given = {
                    n: t for n, t in given.items() if not terms.free_names(terms.read(t)) & bound
                }
                if any(name != text for name, text in given.items()):
                    known = (
                        c for c in path.conditions if not terms.free_names(terms.read(c)) & bound
                    )
                    yield given, list(known)


def _quantified(node: Node) -> set[str]:
    return {
        name
        for part in node.walk()
        if part.kind in terms.BINDERS[:4]
        for name in terms.bound_by(part)
    }


def _following_types(
    declarations: Declarations, lemma: Node
) -> Iterator[tuple[dict[str, str], Sequence[str]]]:
    for formal in lemma.all("parameter"):
        name, kind = formal.value, formal["type"].value
        if kind in ("nat", "int"):
            yield {name: f"{name} - 1"}, [f"0 <= {name} - 1"]
        elif kind in ("seq", "string"):
            yield from (
                ({name: f"{name}[{cut}]"}, [f"|{name}| > 0"]) for cut in ("1..", f"..|{name}| - 1")
            )
        elif datatype := declarations.type_named(kind, lemma):
            for variant in datatype.all("constructor"):
                for place, field in enumerate(variant.all("parameter")):
                    if field["type"].value == kind:
                        yield {name: field_of(name, variant, place)}, [f"{name}.{variant.value}?"]


def _call(lemma: Node, given: Mapping[str, str], conditions: Sequence[str]) -> str:
    """Under the conditions, and the lemma's own preconditions."""
    formals = lemma.all("parameter")
    arguments = [terms.tidy(given.get(each.value, each.value)) for each in formals]
    natural = [
        f"0 <= {terms.wrap(text, terms.SUM)}"
        for f, text in zip(formals, arguments, strict=True)
        if f["type"].value == "nat" and "-" in text
    ]
    required = [terms.tidy(terms.substitute(each, given)) for each in lemma.clauses("requires")]
    guard = terms.conjoin(dict.fromkeys([*conditions, *natural, *required]))
    call = f"{lemma.value}({', '.join(arguments)});"
    return call if guard == "true" else f"if {guard} {{\n\t{call}\n}}"


def _matches(pattern: Node, term: Node, formals: Mapping[str, Node], given: dict[str, str]) -> bool:
    pattern, term = terms.bare(pattern), terms.bare(term)
    if pattern.kind == "name" and pattern.value in formals:
        given.setdefault(pattern.value, term.text)
        return True
    if terms.is_binary(pattern, "+", "-") and pattern["right"].value.isdecimal():
        undone = terms.shifted(term.text, -int(pattern.value + pattern["right"].value))
        return _matches(pattern["left"], terms.read(undone), formals, given)
    if (
        terms.is_binary(pattern, "+")
        and term.kind == "slice"
        and (high := term.get("high"))
        and not term.get("low")
    ):
        whole, last = term["target"].text, terms.shifted(high.text, -1)
        term = terms.read(f"{whole}[..{last}] + [{whole}[{last}]]")
    if (pattern.kind, pattern.value, len(pattern.children)) != (
        term.kind,
        term.value,
        len(term.children),
    ):
        return False
    return all(
        _matches(a, b, formals, given) for a, b in zip(pattern.children, term.children, strict=True)
    )


def _may_be(variable: Node, wanted: Node) -> bool:
    own = declared.value if (declared := variable.get("type")) else "int"
    return own.replace("nat", "int") == wanted.value.replace("nat", "int")
