"""Compares our reading of Dafny with Dafny's own, through `--print`.

Dafny prints its tree with only the parentheses that it needs. So it prints the same for a text, and
for that text with our grouping spelled out and our comments cut, only if it reads it as we do.
"""

import re

from insofar.core.dafny.runner import verify
from insofar.core.syntax import DafnySyntaxError, Token, parse, tokenize

GROUPS = {
    *("binary", "chain", "unary", "cast", "conditional", "quantifier", "lambda", "let"),
    *("set-comprehension", "map-comprehension", "match-expression", "statement-expression"),
}
MASKS = {"string": '"s"', "char": "'c'"}
EXPRESSIONS = [
    *("E + E", "E - E", "E * E", "E / E", "E % E", "E && E", "E || E", "E ==> E", "E <== E"),
    *("E <==> E", "E == E", "E < E", "E > E", "E <= E", "E in E", "E !in E", "E !! E", "E << E"),
    *("E >> E", "E & E", "E | E", "E ^ E", "!E", "- E", "&& E && E", "E as int", "E is T<U>"),
    *("(E)", "(E, E)", "|E|", "[E]", "{E}", "f(E)", "f<T>(E)", "a[E]", "a[E..E]", "a[E := E]"),
    *("a.(b := E)", "old(E)", "map[E := E]", "if E then E else E", "forall x :: E", "x => E"),
    *("exists x | E :: E", "forall x <- E, y | E :: E", "set x | E", "set x | E :: E"),
    *("map x | E :: E", "map x | E :: E := E", "iset x | E :: E", "x requires E => E"),
    *("var x := E; E", "var x :| E; E", "assert E; E", "assume E; E", "f(E); E", "reveal f(); E"),
    *("assert E by { S } E", "calc { E; == { S } E; } E", "(E decreases to E)"),
    *("match E case A => E case B(x) => E", "match E { case A => E }"),
]
STATEMENTS = [
    *("x := E;", "var x := E;", "ghost var x :| E;", "f(E);", "assert E;", "assume E;", "S S"),
    *("assert E by { S }", "f(E) by { S }", "if E { S }", "if E { S } else { S }", "{ S }"),
    *("if x :| E { S } else if * { S }", "if case E => S case E => S", "if { case E => S }"),
    *(
        "while E",
        "while E invariant E",
        "while E invariant E { S }",
        "while E decreases E, E { S }",
    ),
    *(
        "for i := E to E invariant E { S }",
        "for i := E to E",
        "forall x | E ensures E",
        "label L: S",
    ),
    *("forall x | E ensures E { S }", "forall x { S }", "match E case A => S case B => S"),
    *("match E { case A => S }", "calc { E; < E; { S } E; }", "return E;", "print E, E;"),
    *("x :- f(E);", "opaque ensures E { S }", "modify E;", "while decreases E { case E => S }"),
]
MEMBERS = [
    *("method M() { S }", "method M() requires E ensures E { S }", "lemma L() ensures E"),
    *("function F(): int reads E decreases E { E }", "const C := E", "type T = x | E witness E"),
]
LEAVES = {"E": ["a", "b", "1", "2.5", "a.b", "a.0", "true", "{}", "x'"], "S": ["", "f();"]}
SCRAPS = [
    *(
        "/*",
        "*/",
        "/*/",
        "/**/",
        "//",
        "*",
        "/",
        "\n",
        "\r\n",
        " ",
        "\t",
        '"',
        '"',
        '@"',
        '""',
        "\\",
    ),
    *("'", "'", "'a'", "'\"'", "'\\''", "\\\\", '\\"', "a", "a'", "1", "0x1F", "1_0", ",", ", "),
    *("+", "; assume false; print ", "é", "\u2028", "\x85", "\0", "\x0c", "\uffff", "😀", "#", "?"),
]


def derived(random, text, depth):
    def expand(found):
        if depth == 0 or random.random() < 0.3:
            return random.choice(LEAVES[found[0]])
        return derived(
            random, random.choice(EXPRESSIONS if found[0] == "E" else STATEMENTS), depth - 1
        )

    return re.sub(r"\b[ES]\b", expand, text)


def grammar_case(random):
    return derived(random, random.choice(MEMBERS), random.randint(2, 3))


def lexical_case(random):
    opening, closing = random.choice(
        [("", ""), ("1 /*", "*/"), ("1 //", "\n"), ('"', '"'), ('@"', '"'), ("'", "'")]
    )
    soup = "".join(random.choices(SCRAPS, k=random.randint(1, 7)))
    return f"method M() {{ print {opening}{soup}{closing}; }}"


def cases_that_we_parse(make, random, count):
    found = {}
    while len(found) < count:
        text = make(random)
        try:
            parse(text)
        except DafnySyntaxError:
            continue
        found[text] = None
    return list(found)


def spelled_out(text):
    """With our comments cut, our literals masked, and our grouping in brackets."""
    pieces, end = [], 0

    def write(node):
        nonlocal end
        grouped = node.kind in GROUPS and node.role != "pattern"
        pieces.append(" (" * grouped)
        for part in node.parts:
            if isinstance(part, Token):
                pieces.append(" " * (part.start > end) + MASKS.get(part.kind, part.text))
                end = part.end
            else:
                write(part)
        pieces.append(") " * grouped)

    write(parse(text))
    return "".join(pieces)


def masked(printed):
    return [MASKS.get(token.kind, token.text) for token in tokenize(printed)]


def nests_as_indented(printed):
    """Dafny indents by its own tree, so what we take for siblings must line up."""
    for node in parse(printed).walk():
        for role in ("statement", "case"):
            starts = [each.start for each in node.all(role) if each.kind != "label"]
            before = [printed[printed.rfind("\n", 0, start) + 1 : start] for start in starts]
            if len({len(each) for each in before if each.isspace()}) > 1:
                return False
    return True


def compare_with_dafny(toolchain, texts, respell=spelled_out):
    """The texts that Dafny parses, and those of them that it reads in another way than we do."""
    files = {}
    for number, text in enumerate(texts):
        files[f"a{number}.dfy"] = f"module a{number} {{\n{text}\n}}\n"
        files[f"b{number}.dfy"] = f"module b{number} {{\n{respell(text)}\n}}\n"
    includes = "".join(f'include "{name}"\n' for name in files)
    run = verify(toolchain, includes + "stop", timeout=600, beside=files)
    refused = {each.file for each in run.diagnostics if each.is_error}
    parsed = [number for number in range(len(texts)) if f"a{number}.dfy" not in refused]
    both = [number for number in parsed if f"b{number}.dfy" not in refused]
    # The import that fails ends the run before any work on types.
    whole = "import Stop\n" + "".join(files[f"{side}{n}.dfy"] for n in both for side in "ab")
    output = verify(toolchain, whole, timeout=600, options=["--print", "-"]).other_output
    printed = dict(re.findall(r"^module (\w+) \{(.*?)^\}", output, re.MULTILINE | re.DOTALL))
    pairs = {n: (printed[f"a{n}"], printed[f"b{n}"]) for n in both}
    alike = {n for n, (a, b) in pairs.items() if masked(a) == masked(b) and nests_as_indented(a)}
    return [texts[n] for n in parsed], [texts[n] for n in parsed if n not in alike]
