"""The rules that need no policy. The tests check that each example is what it claims to be."""

from __future__ import annotations

from insofar.core.domain import Rule

_FLASK = "from flask import Flask, request\napp = Flask(__name__)\n"


def _function(imports: str, parameters: str, *lines: str) -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"{imports}\n\ndef run({parameters}):\n{body}".lstrip()


def _view(imports: str, *lines: str) -> str:
    body = "".join(f"    {line}\n" for line in ('value = request.args["value"]', *lines))
    return f'{imports}\n{_FLASK}\n@app.route("/")\ndef index():\n{body}'.lstrip()


_ALL = (
    Rule(
        "shell-injection",
        78,
        "untrusted text reaches a shell as syntax",
        "A shell reads `;`, `|`, `$(...)`, blanks and quotes as syntax. Untrusted text may only "
        "be data: never the program, a redirection's target, or code for an interpreter. "
        "`shlex.quote` is enough only outside other quotes.",
        "pass a list of arguments with no shell, or apply `shlex.quote` outside any quotes",
        _function("import os", "name", 'os.system(f"echo {name}")'),
        _function("import os, shlex", "name", 'os.system(f"echo {shlex.quote(name)}")'),
    ),
    Rule(
        "program-injection",
        77,
        "untrusted text chooses what is run",
        "The first element of an argument list is the program. The operands of `sh -c`, "
        "`python -c`, `ssh`, `env` and their like are programs too.",
        "choose the program from a list that the code spells out",
        _function("import subprocess", "tool", 'subprocess.run([tool, "--version"])'),
        _function(
            "import subprocess",
            "tool",
            'if tool in ("git", "make"):',
            '    subprocess.run([tool, "--version"])',
        ),
    ),
    Rule(
        "option-injection",
        88,
        "an untrusted argument is taken for an option",
        "Even with no shell, an argument that starts with `-` is an option, and many programs "
        "have options that write files or run commands.",
        'put "--" before the argument, or refuse a leading "-"',
        _function("import subprocess", "name", 'subprocess.run(["sort", name])'),
        _function("import subprocess", "name", 'subprocess.run(["sort", "--", name])'),
    ),
    Rule(
        "code-injection",
        94,
        "untrusted text is run as Python",
        "Text for `eval` or `exec` must be unable to call anything: either its characters can "
        "spell no name, or every node of its syntax tree passed an allow-list with no calls, "
        "attributes, imports, definitions or assignments. Its cost is not bounded.",
        "use `ast.literal_eval`, or check every node of `ast.walk` against an allow-list",
        _function("", "text", "return eval(text)"),
        _function(
            "import ast",
            "text",
            'tree = ast.parse(text, mode="eval")',
            "allowed = (ast.Expression, ast.BinOp, ast.operator, ast.Constant)",
            "if all(isinstance(node, allowed) for node in ast.walk(tree)):",
            '    return eval(compile(tree, "<input>", "eval"))',
        ),
    ),
    Rule(
        "path-traversal",
        22,
        "an untrusted part takes a path out of its folder",
        "A part with `..` climbs out of the folder that it is joined under, and an absolute one "
        "replaces it. A path that the caller chooses whole is an assumption instead; one from a "
        "request or from a file's contents is not.",
        "resolve the path, then check it with `is_relative_to`",
        _function("from pathlib import Path", "name", 'return (Path("/srv") / name).read_text()'),
        _function(
            "from pathlib import Path",
            "name",
            'path = (Path("/srv") / name).resolve()',
            'if path.is_relative_to("/srv"):',
            "    return path.read_text()",
        ),
    ),
    Rule(
        "archive-extraction",
        22,
        "an archive's members may be written anywhere",
        "A tar archive may hold `..`, absolute names and links. Before Python 3.14, extraction "
        "follows them unless it is given a filter.",
        'pass `filter="data"`',
        _function("import tarfile", "path", 'tarfile.open(path).extractall("out")'),
        _function("import tarfile", "path", 'tarfile.open(path).extractall("out", filter="data")'),
    ),
    Rule(
        "unsafe-deserialization",
        502,
        "untrusted bytes are loaded by a format that can run code",
        "pickle, marshal, shelve, dill and PyYAML's full loaders build any object that the data "
        "names, and so run code of its choosing.",
        "use JSON, or `yaml.safe_load`",
        _function("import yaml", "text", "return yaml.load(text, yaml.Loader)"),
        _function("import yaml", "text", "return yaml.load(text, yaml.SafeLoader)"),
    ),
    Rule(
        "sql-injection",
        89,
        "untrusted text reaches a query as syntax",
        "Untrusted text in a query may be a number, a plain identifier, or the inside of a string "
        "that it cannot end.",
        "pass the value as a query parameter",
        _function("", "cursor, name", "cursor.execute(f\"SELECT * FROM t WHERE a = '{name}'\")"),
        _function("", "cursor, name", 'cursor.execute("SELECT * FROM t WHERE a = ?", [name])'),
    ),
    Rule(
        "ldap-injection",
        90,
        "untrusted text reaches an LDAP filter or name as syntax",
        "Parentheses and `*` change a filter, and commas change a distinguished name.",
        "apply `escape_filter_chars` or `escape_dn_chars`",
        _function(
            "import ldap",
            "name",
            'ldap.initialize("ldap://h").search_s("dc=a", ldap.SCOPE_SUBTREE, f"(cn={name})")',
        ),
        _function(
            "import ldap, ldap.filter",
            "name",
            "name = ldap.filter.escape_filter_chars(name)",
            'ldap.initialize("ldap://h").search_s("dc=a", ldap.SCOPE_SUBTREE, f"(cn={name})")',
        ),
    ),
    Rule(
        "xpath-injection",
        643,
        "untrusted text reaches an XPath expression as syntax",
        "A quote in the text ends the string that it was put in, and the rest selects other nodes.",
        "pass the value as an XPath variable",
        _function(
            "from lxml import etree", "name", "etree.Element('a').xpath(f\"//b[@n='{name}']\")"
        ),
        _function(
            "from lxml import etree", "name", "etree.Element('a').xpath('//b[@n=$n]', n=name)"
        ),
    ),
    Rule(
        "template-injection",
        1336,
        "untrusted text becomes part of a template",
        "A template's source is code: `{{ ... }}` in it can reach any Python object.",
        "keep the template fixed, and pass the value as a variable",
        _function("import jinja2", "name", 'return jinja2.Template(f"Hi {name}").render()'),
        _function("import jinja2", "name", 'return jinja2.Template("Hi {{ n }}").render(n=name)'),
    ),
    Rule(
        "html-injection",
        79,
        "untrusted text reaches a page as markup",
        "A response is HTML unless its content type says otherwise. Escaping is enough in text "
        "and in quoted attributes, but not in scripts, event handlers or at the start of a URL.",
        "apply `html.escape`, or use an autoescaping template",
        _view("", 'return f"<p>{value}</p>"'),
        _view("import html", 'return f"<p>{html.escape(value)}</p>"'),
    ),
    Rule(
        "header-injection",
        113,
        "untrusted text can end a header",
        "A line break in a header starts another header, or the body. Some frameworks refuse it "
        "at run time; the proof does not count on that.",
        "refuse line breaks, or percent-encode the value",
        _view("", 'return "ok", {"X-Name": value}'),
        _view("from urllib.parse import quote", 'return "ok", {"X-Name": quote(value)}'),
    ),
    Rule(
        "open-redirect",
        601,
        "untrusted text chooses the site that a browser is sent to",
        "Browsers take `//host` and `/\\host` for other sites, so a leading slash is no guard.",
        "redirect to a fixed path, or check both the scheme and `netloc` against a list",
        _view("from flask import redirect", "return redirect(value)"),
        _view("from flask import redirect", 'return redirect("/search?q=" + value)'),
    ),
    Rule(
        "request-forgery",
        918,
        "untrusted text chooses the host that is fetched from",
        "Untrusted text may follow a fixed scheme and host, but not climb out of a fixed folder "
        "there. `hostname` alone is no guard, as clients and `urlsplit` disagree about "
        "backslashes. Redirects and DNS are not checked.",
        "fix the host and apply `quote(part, safe='')`, or check both the scheme and `netloc`",
        _view("import requests", "return {'status': requests.get(value).status_code}"),
        _view(
            "import requests",
            "return {'status': requests.get('https://example.com/' + value).status_code}",
        ),
    ),
    Rule(
        "xml-entities",
        611,
        "untrusted XML is parsed with entity expansion on",
        "Entities can read local files, or expand a small document into a huge one. How much a "
        "parser limits them depends on its version, which is not known here.",
        "parse with `defusedxml`, or with `resolve_entities=False`",
        _function("from xml.etree import ElementTree", "text", "ElementTree.fromstring(text)"),
        _function("from xml.etree import ElementTree", "", 'ElementTree.fromstring("<a/>")'),
    ),
    Rule(
        "tls-verification",
        295,
        "a TLS connection does not verify its peer",
        "Without a check of the certificate and the host name, anyone on the path can read and "
        "change the traffic. smtplib, imaplib and ftplib check nothing unless given a context.",
        "leave verification on, and pass `ssl.create_default_context()` where one is needed",
        _function("import requests", "", 'requests.get("https://example.com", verify=False)'),
        _function("import requests", "", 'requests.get("https://example.com", verify=True)'),
    ),
    Rule(
        "host-key-verification",
        322,
        "an SSH client accepts any host key",
        "A client that accepts unknown keys cannot tell the server from an impostor.",
        "load the known hosts, and use `paramiko.RejectPolicy`",
        _function(
            "import paramiko",
            "",
            "paramiko.SSHClient().set_missing_host_key_policy(paramiko.AutoAddPolicy())",
        ),
        _function(
            "import paramiko",
            "",
            "paramiko.SSHClient().set_missing_host_key_policy(paramiko.RejectPolicy())",
        ),
    ),
    Rule(
        "weak-hash",
        328,
        "a broken hash function is used",
        "Collisions can be made for MD5 and SHA-1. A name from outside may choose either.",
        "use SHA-256, or pass `usedforsecurity=False` where nothing depends on it",
        _function("import hashlib", "name, data", "return hashlib.new(name, data).digest()"),
        _function("import hashlib", "data", 'return hashlib.new("sha256", data).digest()'),
    ),
    Rule(
        "weak-cipher",
        327,
        "a broken cipher or mode is used",
        "DES, RC4 and Blowfish are too weak, and ECB mode shows patterns in the plain text.",
        "use AES in GCM mode",
        _function("from Crypto.Cipher import AES", "key", "return AES.new(key, AES.MODE_ECB)"),
        _function("from Crypto.Cipher import AES", "key", "return AES.new(key, AES.MODE_GCM)"),
    ),
    Rule(
        "regex-complexity",
        1333,
        "matching takes more than linear time on untrusted text",
        "Python's matcher backtracks. If a pattern can match the same text in many ways, or comes "
        "from outside, a short input can take very long. A bound on the text's length is enough "
        "for a polynomial pattern, if it keeps the work under 10^8 steps.",
        "remove the ambiguity, bound the text's length, or apply `re.escape` to untrusted parts",
        _function("import re", "text", 'return re.fullmatch(r"(\\w+ ?)+", text)'),
        _function("import re", "text", 'return re.fullmatch(r"\\w+( \\w+)*", text)'),
    ),
)

RULES = {rule.name: rule for rule in _ALL}
