"""Whatever a reader accepts, the real sink reads with the structure that it has for plain text."""

import ast
import html.parser
import posixpath
import random
import re
import shlex
import sqlite3
import subprocess
import urllib.parse
import warnings

import jinja2
import pytest
from reader_texts import accepts

PLAIN = "QQ"


def accepted(name, own, nasty, *, start="", tries=6000, hole="«{}»"):
    """Seeded (before, untrusted, after) that the reader accepts."""
    rng = random.Random(8)
    found = []
    for _ in range(tries):
        before, after = ("".join(rng.choices(own, k=rng.randrange(most))) for most in (6, 4))
        text = "".join(rng.choices(nasty, k=rng.randint(1, 3)))
        if accepts(name, start + before + hole.format(text) + after):
            found.append((start + before, text, after))
    assert len(found) > tries / 30
    return found


def shell_outputs(shell, lines):
    script = 'echo() { printf "%s|" "$#" "$@"; }; PATH=/none\n' + "".join(
        f"(eval {shlex.quote(line)}; wait) </dev/null 2>&-; printf '\\0'\n" for line in lines
    )
    sandbox = [
        "bwrap",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--unshare-all",
        "--die-with-parent",
    ]
    done = subprocess.run(
        [*sandbox, "--chdir", "/usr", shell], input=script.encode(), capture_output=True, check=True
    )
    return done.stdout.decode().split("\0")[:-1]


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
@pytest.mark.parametrize("quoted", [False, True])
def test_shell(shell, quoted):
    own = [
        *" '\"\\$#`{}(a\n",
        " ",
        "; echo ",
        "$A",
        "${A}",
        "$(echo a)",
        " && echo ",
        "'a'",
        "2>&1",
    ]
    nasty = [*" '\"\\$#`{}();&|<*?~\n=,aé1-", "echo", "$A", "a", "1"]
    hole = "‹(›«{}»‹)›" if quoted else "«{}»"
    cases = accepted("shell", own, nasty, start="echo ", tries=2000, hole=hole)
    marker = "%QQ"  # cannot lengthen a variable's name
    spell = shlex.quote if quoted else str
    real = shell_outputs(shell, [before + spell(text) + after for before, text, after in cases])
    plain = shell_outputs(shell, [before + marker + after for before, _, after in cases])
    assert sum(marker in output for output in plain) > 50
    for case, output, expected in zip(cases, real, plain, strict=True):
        assert output == expected.replace(marker, case[1]), case


def test_sql():
    database = sqlite3.connect(":memory:")

    def row(text):
        try:
            return database.execute(text).fetchone()
        except sqlite3.Error:
            return None

    own = ["'", "'", "'a'", ",", ",'", "--", "\n", "/*", "*/", "-", "1", " ", "\\", '"']
    nasty = ["'", "''", "\\", ",", "-", "--", "1", "\n", "*/", "/*", " ", ";", '"', "."]
    compared = 0
    for before, text, after in accepted("sql", own, nasty, start="SELECT ", tries=12000):
        real, plain = row(before + text + after), row(before + "77" + after)
        if plain is not None and any(isinstance(v, str) and "77" in v for v in plain):
            compared += 1
            meant = text.replace("''", "'")
            assert real == tuple(v.replace("77", meant) if isinstance(v, str) else v for v in plain)
        elif plain is not None and real is not None:
            assert len(real) == len(plain), (before, text, after)
    database.close()
    assert compared > 100


def test_path():
    tokens = [".", "..", "/", "a"]
    for before, text, after in accepted("path", [*tokens, "‹JOIN›"], tokens, start="/srv/a/b/c/"):
        path, plain = (posixpath.join(*(before + t + after).split("‹JOIN›")) for t in (text, PLAIN))
        if PLAIN in plain:
            folder = posixpath.normpath(posixpath.dirname(plain.partition(PLAIN)[0]))
            common = posixpath.commonpath([folder, posixpath.normpath(path)])
            assert common == posixpath.commonpath([folder]), (before, text, after)


class Markup(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.shape, self.code = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.shape.append((tag, [name for name, _ in attrs]))
        for name, value in attrs:
            is_script = name == "href" and urllib.parse.urlsplit(value or "").scheme == "javascript"
            if is_script or name == "onclick":
                self.code.append(value)

    def handle_endtag(self, tag):
        self.shape.append(tag)

    def handle_comment(self, data):
        self.shape.append("comment")

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.code.append(data)


def test_html():
    own = [*"<>\"' =/:", "<a ", "<a href=", '<a href="', "<a b='", " onclick=", '">', "'>", "java"]
    own += ["<script>", "</script>", "<!--", "-->", "<title>", "</title>"]
    nasty = [*"<>\"' =/:a-\n", "javascript", "script", "&#58;", "--"]
    for before, text, after in accepted("html", own, nasty):
        real, plain = Markup(before + text + after), Markup(before + PLAIN + after)
        assert (real.shape, real.code) == (plain.shape, plain.code), (before, text, after)


def test_code():
    def names_and_calls(source):
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
        names = [
            n.id if isinstance(n, ast.Name) else n.attr
            for n in nodes
            if isinstance(n, ast.Name | ast.Attribute)
        ]
        called = [n.func for n in nodes if isinstance(n, ast.Call)]
        calls = sum(any(isinstance(n, ast.Name) for n in ast.walk(func)) for func in called)
        return sorted(names), calls

    own = [*"f'\"+ #\n\\.", "'''", "g(", ")", "a=", "(", "r"]
    nasty = [*"()1e.+ ,'\"\\\n{é٣#", "(1)", "1e5", ")("]
    compared = 0
    for before, text, after in accepted("code", own, nasty, tries=20000):
        try:
            names, calls = names_and_calls(before + text + after)
            own_names, own_calls = names_and_calls(before + "+7" + after)
        except SyntaxError:
            continue
        compared += 1
        assert names == own_names and calls <= own_calls, (before, text, after)
    assert compared > 200


def test_template():
    def tokens(source):
        try:
            return [token[1:] for token in jinja2.Environment().lex(source) if token[1] != "data"]
        except jinja2.TemplateSyntaxError:
            return None

    own = [*"{}'%# a", "{{ a ", "}}", "{% a ", "%}", "{#", "#}", "{% raw %}", "{% endraw %}"]
    for before, text, after in accepted("template", own, [*"{}%#'a", "{{", "}}"]):
        assert tokens(before + text + after) == tokens(before + PLAIN + after), (
            before,
            text,
            after,
        )


def test_regex():
    def shape(source):
        with warnings.catch_warnings(action="ignore"):
            try:
                parsed = repr(re._parser.parse(source))
            except re.error:
                return None
        return re.findall(r"\w+_REPEAT|SUBPATTERN|CATEGORY_\w+|AT_\w+|ANY|GROUPREF|ASSERT", parsed)

    own = [*r"a\[]()^{},1?", "(?:", r"\x4", "(a)"]
    nasty = [*r"a1d,\.*()[]{}-:", r"\.", r"\\", r"\)", r"\]"]
    for before, text, after in accepted("regex", own, nasty):
        real, plain = shape(before + text + after), shape(before + PLAIN + after)
        assert real is None or plain is None or real == plain, (before, text, after)


@pytest.mark.parametrize("name", ["fetch", "redirect"])
def test_url(name):
    def origins(url):
        """For urllib, and for a browser, which takes a backslash or more slashes for two."""
        lenient = re.sub("/{3,}", "//", re.sub("[\t\n]", "", url).replace("\\", "/"))
        return [urllib.parse.urlsplit(each)[:2] for each in (url, lenient)]

    own = [*"/\\:?#@a. ", "https://", "https://a", "/"]
    for before, text, after in accepted(name, own, [*"/\\:?#@a.\t \n", "//", "http:"]):
        real, plain = origins(before + text + after), origins(before + "_" + after)
        assert real == plain, (before, text, after)
