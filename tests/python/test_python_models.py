"""What the front end says of a value must be true of what CPython really computes."""

import contextlib
import html
import os
import random
import re
import string
import sys
import time
import urllib.parse
from pathlib import Path

import flask
import pytest

from insofar.core import ir
from insofar.core.dafny.runner import verify
from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.domains.python.domain import DOMAIN
from insofar.domains.python.frontend.translate import translate
from insofar.domains.python.hints.cubes import Guards
from insofar.domains.python.hints.index import Index, atoms
from insofar.domains.python.semantics import facts, languages
from insofar.domains.python.semantics.exports import star_exports
from insofar.domains.python.semantics.properties import (
    CHOSEN,
    TRUSTED,
    AtMost,
    In,
    Listed,
    Reads,
    Safe,
    Vocabulary,
    constant_literal,
)

NAMES = {"html": html, "os": os, "re": re, "string": string, "Path": Path, "urllib": urllib}
HEADER = "import html, os, re, string, urllib.parse\nfrom pathlib import Path\n"
PIECES = [
    *"aZ70_-+./\\'\"<&;:?#@%=,eé²٣K \n\t\r",
    *("..", "//", "ls", "inf", "1e5", "https", "HTTP", "://", "example.com"),
]
URLS = ["https://example.com", "HTTP://example.com/", " ht\ttps://example.com?", "x://example.com"]

GUARDS = [
    "x.isalnum()",
    "not x.isdigit()",
    "x.strip().isalpha()",
    "x.lstrip('-').isdigit()",
    "x.lower() in ('ls', 'k')",
    "x.upper() != 'LS'",
    "x.replace('-', '').replace('_', 'a').isalnum()",
    "x.startswith(('-', '..'))",
    "not x.endswith('/')",
    "'..' not in x and x",
    "x in 'a7.'",
    "x not in 'a7.'",
    "x[0] != '-'",
    "x[0] in ('-', '.')",
    "'a' <= x <= 'z'",
    "x > '7' or x < '-'",
    "len(x) <= 3",
    "len(x) > 1",
    "2 >= len(x)",
    "len(x) == 0",
    "'..' not in x.split('/')",
    "'..' in Path(x).parts",
    "not Path(x).is_absolute()",
    "os.path.isabs(x)",
    "os.path.basename(x) == x",
    "Path(x).name == x",
    "set(x) <= set(string.digits)",
    "not set(string.ascii_letters).issuperset(x)",
    "not any(c in x for c in ';&')",
    r"re.match(r'^\w+$', x)",
    r"not re.search(r'(?i)k|\d', x)",
    "urllib.parse.urlparse(x).scheme in ('http', 'https')",
    "urllib.parse.urlsplit(x).netloc == 'example.com'",
]
RESULTS = [
    "x.strip()",
    "x.rstrip('/')",
    "x.replace('&', '&amp;').replace('<', '&lt;').replace('a', '')",
    'x.replace("\'", "\'\'")',
    r"re.sub(r'[^\w.]+', '_', x)",
    r"re.sub('[a-k]', '', x, flags=re.I)",
    r"re.search(r'(\d+|a)\.', x).group(0)",
    "os.path.normpath(x)",
    "os.path.abspath(x)",
    "os.path.join('/srv', x)",
    "Path(x).name",
    "urllib.parse.quote(x, safe='')",
    "urllib.parse.quote_plus(x, safe='/:')",
    "x[:2]",
    *(f"format(float(x), {spec!r})" for spec in (".2f", "+e", ">8,.1f", "08.3g", " .0%", "_")),
    *(f"format(int(x), {spec!r})" for spec in ("d", "#x", "<4d", "05d", "=+6b")),
    "'%5.1f' % float(x)",
    "'%-4d' % int(x)",
]


def texts():
    choose = random.Random(1)
    yield from ("", *PIECES, *URLS)
    for _ in range(1500):
        start = choose.choice(URLS) * (choose.random() < 0.2)
        yield start + "".join(choose.choices(PIECES, k=choose.randint(1, 4)))


def claims(tmp_path, body):
    """For the value that reaches the sink: each set of properties that it may have there."""
    path = tmp_path / "model.py"
    path.write_text(f"{HEADER}def run():\n    x = input()\n{body}\n")
    translated = translate(path, [path], time.monotonic() + 60)
    (index,) = [each for each in map(Index, translated.program.procedures) if each.checks]
    check = index.checks[-1]
    subject = next(atoms(check.statement.condition)).arguments[0]
    read = translated.vocabulary.property_of
    found = [
        [(read(atom.arguments[1]), holds) for atom, holds in cube if atom.name == "Is"]
        for cube in Guards(index, subject).at(check)
    ]
    found = [[each for each in cube if isinstance(each[0], In | Listed | AtMost)] for cube in found]
    assert all(found), "the model says nothing"
    return found


def has(text, prop):
    if isinstance(prop, In):
        return languages.contains(prop.language, text)
    return text in prop.texts if isinstance(prop, Listed) else len(text) <= prop.length


def outcomes(expression):
    code = compile(expression, "<model>", "eval")
    for text in texts():
        with contextlib.suppress(ValueError, IndexError, AttributeError, OverflowError):
            yield text, eval(code, {**NAMES, "x": text})


def assert_claims_hold(cubes, values):
    assert values
    for value in values:
        assert any(all(has(value, prop) == holds for prop, holds in cube) for cube in cubes), value


@pytest.mark.parametrize("guard", GUARDS)
def test_a_guard_claims_only_what_passes_it(tmp_path, guard):
    cubes = claims(tmp_path, f"    if {guard}:\n        os.system(x)")
    assert_claims_hold(cubes, [text for text, passed in outcomes(guard) if passed])


@pytest.mark.parametrize("expression", RESULTS)
def test_a_result_is_in_its_claimed_language(tmp_path, expression):
    cubes = claims(tmp_path, f"    os.system({expression})")
    assert_claims_hold(cubes, [result for _, result in outcomes(expression)])


def test_a_false_fact_is_refused():
    vocabulary = Vocabulary()
    source, value = facts.Facts(vocabulary), ir.Var("v", "Val")
    start = facts.start("shell")
    after_echo = facts.after_text(start, ("echo ",))
    word = In(languages.Pattern("[a-z;]+"))
    for premises, conclusion in [
        ([(word, True)], Reads(after_echo, after_echo)),
        ([(CHOSEN, True)], TRUSTED),
        ([(TRUSTED, False)], CHOSEN),
        ([(AtMost(9), True)], AtMost(8)),
        ([(Safe("path"), True)], Safe("shell")),
        ([(Reads(after_echo, after_echo), True)], Safe("shell")),
    ]:
        with pytest.raises(facts.FalseFactError):
            source.implication(value, premises, conclusion)
    with pytest.raises(facts.FalseFactError):
        source.literal(vocabulary.literal(constant_literal("A")), word)


def test_the_lemmas_have_a_model():
    """They all hold if every value has every property, so no proof of `false` lies in them."""
    text = DOMAIN.semantics.dafny.read_text()
    text = text.replace("p: Property)\n\n  // A pure", "p: Property) { true }\n\n  // A pure")
    text, count = re.subn(r"lemma \{:axiom\}(.*?)\n(\n|\})", r"lemma\1 {}\n\2", text, flags=re.S)
    assert count > 15
    assert "axiom" not in text
    toolchain = ensure_toolchain(lambda message: None)
    assert verify(toolchain, text, timeout=120).accepts([])
    assert not verify(toolchain, text.replace("{ true }", "{ v > 0 }"), timeout=120).accepts([])


def test_a_star_import_binds_what_the_library_exports():
    assert {name for name in vars(flask) if not name.startswith("_")} <= star_exports("flask")
    assert "open" in star_exports("os")
    assert star_exports("antigravity") is None
    assert "antigravity" not in sys.modules
