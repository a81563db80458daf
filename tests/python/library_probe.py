"""Calls the real function behind each row with generated arguments, and prints what it saw.

It changes files, so it runs only in the sandbox that test_library_behaviour.py makes. Objects that
one call returns become the receivers and arguments of later ones.
"""

import contextlib
import copy
import faulthandler
import inspect
import io
import itertools
import json
import os
import random
import re
import reprlib
import resource
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable

from real_libraries import (
    ELSEWHERE,
    INSTALLED,
    defaults,
    owner_of,
    positional,
    real,
    results_in,
    role_names,
)

from insofar.domains.python.semantics import tables

# Every text given to a parameter that is no sink may hold this, and no other does.
MARK = "probed"
TRIES = 30
# These wait, end the process, change its settings, or exist to reach other machines.
LEFT_OUT = re.compile(
    r"(aiohttp|asyncio|atexit|concurrent|fcntl|ftplib|gc|getpass|http|imaplib|multiprocessing|mysql"
    r"|paramiko|poplib|psycopg2|pty|pymysql|queue|redis|resource|signal|smtplib|socket|sqlalchemy"
    r"|subprocess|threading|uvicorn|warnings|ldap\.(?!filter|dn)|ldap3\.(?!utils)|ssl\.get_server|django\.db"
    r"|os\.(_exit|abort|kill|wait|set|umask|chdir|close|read$|write|f[cdst]|lseek|pipe|putenv)"
    r"|os\._Environ|sys\.set|time\.sleep|flask\.Flask\.run|logging\.(shutdown|disable)"
    r"|boto3|flask_(lim|mysql|sql)|MySQLdb|pycurl|pymongo|pyodbc|select|socketserver|websocket"
    r"|argon2|colorama\.[a-z]|fileinput|matplotlib|passlib|psutil\.(cpu_percent|Process\.[tkwc])"
    r"|bcrypt\.(hashpw|kdf)|werkzeug\.security\.generate|Crypto\.PublicKey|.*generate_private_key)"
)
# Given an argument of the wrong type, these hand it back, or a result of another class.
UNCHECKED_TYPES = re.compile(
    r"configparser\.(SectionProxy|RawConfigParser\.items)|contextlib\.redirect|flask\.get_flashed"
    r"|logging\.Logger\.handlers|os\.path\.commonprefix|string\.Template\.template|tarfile\.TarInfo"
    r"|urllib\.parse\.url(join|defrag|parse|split)|xml\.etree.*\.(getroot|find|tag|keys|items)$"
    r"|zoneinfo\.ZoneInfo$|html\.unescape|argparse.*\.prog|django.*\.(login_required|mark_safe)"
    r"|.*Response\.status_code|csv\.DictReader\.fieldnames|flask_login\.current_user"
    r"|.*Session\.setdefault|.*CookieJar\.get|(numpy|pandas)\.Values\.(to_?list|item)"
    r"|xml\.dom.*\.(node|tag)Name"
)
SINKS = {"path", "new_folder", "code", "template", "regex", "sql", "xpath", "trusted", "hash"}
NOT_CALLED = {"shell", "argv", "program", "fetch"}
WATCHED = re.compile(r"open$|exec$|import$|(os|shutil|glob|tempfile|sqlite3|pathlib)\.")
FORBIDDEN = re.compile(r"socket\.(?!__new__)|subprocess\.|os\.(system|exec|fork|spawn|posix_spawn)")

PIECES = [MARK, "a", "Z", "0", "..", "é", "ß", "\u0660", "\uff0f", "\u2028", "%2F", "&lt;"]
PIECES += " \t\r\n\0/\\.-_~%&<>\"'`$;:=+,#*()[]{}|?@"
TEXTS = [
    *(
        "",
        MARK,
        f"/{MARK}/a.tar.gz",
        f"http://u:p@{MARK}:1/a;b?c=d#e",
        f"<{MARK} a='b'>c<a/></{MARK}>",
    ),
    *(
        "a",
        "7",
        "-1.5",
        "ff",
        "utf-8",
        "sha256",
        "NFKC",
        "big",
        "r",
        "rb",
        "w",
        "%Y",
        "2020",
        "UTC",
    ),
    *("10.0.0.1", "::ffff:1.2.3.4", "fe80::1%$(a) b", "2020-01-02", "10:20:30", "0" * 32, "{}"),
]
OTHERS = [None, True, False, 0, 1, 2, 12, 16, -3, 0.5, [1, 2.5], (3, 4), {"a": MARK}, b"0" * 16]
OTHERS += [[MARK, "<b>"], [b"a", b"'"], [("a b", "&=")], b"\1\2\3\4", len]


class Blocked(BaseException):
    pass


def as_text(value):
    return value.decode("latin-1") if isinstance(value, bytes) else value


def is_plain(value):
    if type(value) is dict:
        return is_plain(list(value.items()))
    if isinstance(value, list | tuple | set):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | bytes | int | float)


def fits(value, result, given):
    """Whether a real value is one that the row's result describes."""
    parts = result.parts
    # Functions of paths and URLs give bytes for bytes, with the same characters.
    text = str | bytes if re.search(r"\bb['\"]", reprlib.repr(list(given.values()))) else str
    match result.name:
        case "union":
            return any(fits(value, part, given) for part in parts)
        case "literal":
            return value == result.value
        case "none":
            return value is None
        case "bool" | "int":
            return isinstance(value, int)
        case "float":
            return isinstance(value, int | float)
        case "str" if result.text and not value and not isinstance(value, str | bytes):
            # Some escapes hand back a false argument, which is then formatted.
            return fits(str(value), result, given)
        case "str" | "bytes" | "blob":
            wanted = text if result.name == "str" else bytes | memoryview
            return isinstance(value, wanted) and (
                result.text is None or bool(re.fullmatch(result.text, as_text(value), re.DOTALL))
            )
        case "file_name":
            return "/" not in as_text(value) and as_text(value) not in (".", "..")
        case "host_path":
            return os.path.isabs(value) and not value.endswith("/") and MARK not in value
        case "host":
            return isinstance(value, str) and MARK not in value
        case "local_url":
            return bool(re.match(r"/(?![/\\])", value))
        case "text" | "chosen" | "like" | "path" | "safe_html":
            return isinstance(value, text)
        case "data" | "chosen_data":
            return not callable(value)
        case "self":
            return value is given["self"]
        case "same":
            if result.text not in given:
                return True
            return given[result.text] in (value, getattr(value, "__wrapped__", value))
        case "instance":
            wanted = real(result.text)
            return isinstance(value, wanted) or (wanted is io.IOBase and hasattr(value, "read"))
        case "tuple" if isinstance(value, tuple):
            return len(value) == len(parts) and all(map(fits, value, parts, [given] * len(parts)))
        case "dict" if hasattr(value, "items"):
            return all(
                fits(k, parts[0], given) and fits(v, parts[1], given) for k, v in value.items()
            )
        case "list" | "set" | "iter" if isinstance(value, Iterable):
            return all(fits(item, parts[0], given) for item in value)
    return result.name in ("name", "item")


class Probe:
    def __init__(self):
        self.objects = defaultdict(list)
        self.calls = defaultdict(int)
        self.wrong_results = {}
        self.hidden_effects = {}
        self.running = None

    def audit(self, event, arguments):
        if self.running is None:
            return
        forbidden = FORBIDDEN.match(event)
        named = arguments[: 2 if forbidden or re.search("rename|link|copy|move", event) else 1]
        named = repr(arguments[0].co_names if event == "exec" else named)
        # The name of an encoding is looked up only in the standard library's own package.
        if (forbidden or WATCHED.match(event)) and MARK in named and "'encodings." not in named:
            self.hidden_effects.setdefault(self.running, f"{event}{arguments!r:.100}")
        if forbidden:
            raise Blocked

    def argument(self, entry, name, chance):
        roles = role_names(entry, name)
        if "never" in roles:
            return None
        if name == "width":
            return 60  # textwrap never returns if the indent fills the line
        if "oneof" in roles:
            choice = chance.choice(entry.roles[name][-1].choices)
            return real(choice.name) if hasattr(choice, "name") else choice
        if roles & SINKS:
            return chance.choice(
                ["file", "folder", "new", "a", "<a b='c'>d<a/></a>", "sha256", "select 1"]
            )
        kind = chance.random()
        if kind < 0.1 and self.objects:
            found = chance.choice(self.objects[chance.choice(sorted(self.objects))])
            if tables.lookup_class(found[0]).kind != "value" or "datetime" in found[0]:
                return found[1]
        if kind < 0.35:
            return copy.deepcopy(chance.choice(OTHERS))
        text = "".join(chance.choices(PIECES, k=chance.randrange(8)))
        text = text if kind < 0.7 else chance.choice(TEXTS)
        return text.encode() if chance.random() < 0.25 else text

    def receiver(self, entry, chance):
        owner = owner_of(entry)
        if owner == "pathlib.Path":
            return real(owner)(self.argument(entry, "self", chance))
        if owner in ("builtins.str", "builtins.bytes", "builtins.int", "builtins.float"):
            found = self.argument(entry, "self", chance)
            return found if type(found) is real(owner) else real(owner)()
        name, value = chance.choice(self.objects[owner])
        if tables.member(name, entry.name.rpartition(".")[2]) is not entry:
            raise TypeError("its class has a row of its own")
        return value

    def call(self, entry, given):
        arguments = dict(given)
        name = entry.name.rpartition(".")[2]
        if not owner_of(entry):
            target = real(entry.name)
        elif name in ("__str__", "__iter__"):
            receiver = arguments.pop("self")
            return str(receiver) if name == "__str__" else next(iter(receiver))
        else:
            target = getattr(arguments.pop("self"), name)
        if not entry.parameters:
            return target
        taken = itertools.takewhile(arguments.__contains__, (p.arg for p in positional(entry)))
        leading = [arguments.pop(each) for each in list(taken)]
        if entry.parameters.vararg and entry.parameters.vararg.arg in arguments:
            leading.append(arguments.pop(entry.parameters.vararg.arg))
        return target(*leading, **arguments)

    def attempt(self, entry, given):
        """Whether the call returned."""
        self.running = entry.name
        try:
            value = self.call(entry, given)
            if entry.result.name == "iter":
                value = list(itertools.islice(value, 20))
        except BaseException:
            return False
        finally:
            self.running = None
        if inspect.iscoroutine(value):
            return False
        self.calls[entry.name] += 1
        typed = is_plain([item for name, item in given.items() if name != "self"])
        if typed and not UNCHECKED_TYPES.match(entry.name) and not fits(value, entry.result, given):
            self.wrong_results.setdefault(
                entry.name, f"{reprlib.repr(given)} gave {reprlib.repr(value)}"
            )
        for result in results_in(entry.result):
            if result.name == "instance" and isinstance(value, real(result.text)):
                self.keep(result.text, value)
        return True

    def keep(self, name, value):
        classes = [name]
        for each in classes:
            self.objects[each].append((name, value))
            classes += tables.lookup_class(each).bases

    def probe(self, entry, chance):
        """Changes one argument of the last call that returned, so that most calls get somewhere."""
        real(owner_of(entry) or entry.name)  # What importing it does is no effect of the call.
        names, required = [], []
        if found := entry.parameters:
            names = [each.arg for each in (*positional(entry), *found.kwonlyargs)]
            required = [name for name in names if name not in defaults(entry)]
            if found.vararg and not defaults(entry).keys() & {p.arg for p in positional(entry)}:
                names.append(found.vararg.arg)
        has_pattern = any(r.name in ("str", "bytes") and r.text for r in results_in(entry.result))
        good = None
        for _ in range(TRIES * (20 if has_pattern else 1 + min(len(names), 3)) if names else TRIES):
            changed = required if good is None else chance.sample(names, min(1, len(names)))
            given = {**(good or {}), **{n: self.argument(entry, n, chance) for n in changed}}
            if owner_of(entry):
                try:
                    given["self"] = self.receiver(entry, chance)
                except TypeError:
                    continue
            if self.attempt(entry, given):
                good = given


def is_probed(entry):
    return not (
        LEFT_OUT.match(entry.name)
        or entry.name in ELSEWHERE
        or entry.special
        or entry.breaks
        or role_names(entry) & NOT_CALLED
        or entry.name.endswith(("__op__", "__getattr__"))
    )


def main():
    probe = Probe()
    waiting = [
        entry for module in INSTALLED for entry in tables.entries(module) if is_probed(entry)
    ]
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    sys.addaudithook(probe.audit)
    warnings.simplefilter("ignore")
    app = real("flask.Flask")("probe")
    app.secret_key = "key"
    app.add_url_rule("/<path:a>", "a")
    app.test_request_context(f"/?a={MARK}", data={"a": (io.BytesIO(b"a"), MARK)}).push()
    probe.keep("re.Pattern", re.compile("(?P<a>a)|(b)?"))
    probe.keep("hmac.HMAC", real("hmac.new")(b"key", digestmod="sha256"))
    probe.keep("cryptography.fernet.Fernet", real("cryptography.fernet.Fernet")("A" * 43 + "="))
    plain = ("pathlib.Path", "builtins.str", "builtins.bytes", "builtins.int", "builtins.float")
    while ready := [e for e in waiting if owner_of(e) in (None, *plain, *probe.objects)]:
        waiting = [entry for entry in waiting if entry not in ready]
        # What closes an object comes last, so that the other methods find it open.
        for entry in sorted(ready, key=lambda entry: "close" in entry.name):
            with contextlib.suppress(OSError):
                os.makedirs("folder/inner", exist_ok=True)
                with open("file", "w") as file:
                    file.write("[a]\nb = 1\n")
            # A call that hangs ends the run, and says where it was.
            print(entry.name, file=sys.__stdout__, flush=True)
            faulthandler.dump_traceback_later(30, exit=True, file=2)
            probe.probe(entry, random.Random(entry.name))
    return {
        "calls": probe.calls,
        "wrong_results": probe.wrong_results,
        "hidden_effects": probe.hidden_effects,
    }


if __name__ == "__main__":
    # The streams are among the objects that get closed.
    with (
        open(os.devnull, "w") as ignored,
        contextlib.redirect_stdout(ignored),
        contextlib.redirect_stderr(ignored),
    ):
        report = main()
    with open("../report.json", "w") as file:
        json.dump(report, file, indent=1)
    os._exit(0)
