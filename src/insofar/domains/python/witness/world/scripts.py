"""A process's surroundings: its command line, standard input, environment and children."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator.values import (
    GiveUp,
    Keywords,
    Model,
    Simulated,
    Value,
)
from insofar.domains.python.witness.judges.commands import PYTHON
from insofar.domains.python.witness.world.inputs import ABSENT, LIST, TEXT, Choice
from insofar.domains.python.witness.world.library import Name, Thing, present
from insofar.domains.python.witness.world.registry import (
    ATTRIBUTES,
    FUNCTIONS,
    attribute,
    function,
    under,
)
from insofar.domains.python.witness.world.storage import Stream

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

_NO_NUL = r"[^\0]*"


@attribute("sys.argv")
def _argv(world: World) -> Value:
    return [world.project.main.name + ".py", *world.read(("argv", "sys.argv"), LIST, "fixed")]


@attribute("sys.stdin")
def _stdin(world: World) -> Value:
    binary = Stream(world, lambda: world.read(("stdin", "all"), TEXT, "bytes"))
    return Stream(world, lambda: world.read(("stdin", "all")), buffer=binary)


@function("builtins.input", "getpass.getpass")
def _input(world: World, prompt: Value = "") -> Value:
    key = ("stdin", world.here("input"))
    world.turns[key] += 1
    if world.turns[key] > 1:
        raise GiveUp("the same question again")
    return world.read(key, shape=r"[^\n\r]*")


class _Environment(Simulated):
    def __init__(self, world: World) -> None:
        self.world = world
        self.changed: Keywords = {}

    def get(self, key: Value, default: Value = None) -> Value:
        if key in self.changed:
            return self.changed[key]
        return present(self.world, ("environment", key), default, _NO_NUL)

    def attribute(self, name: str) -> Value:
        return Model(self.get) if name == "get" else self.world.unknown

    def __getitem__(self, key: Value) -> Value:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: Value, value: Value) -> None:
        self.changed[key] = value

    def __contains__(self, key: Value) -> bool:
        return self.get(key) is not None


@dataclass
class _Argument:
    flag: str | None
    name: str
    options: Keywords


class Parser(Simulated):
    """`argparse.ArgumentParser`. It also writes down a command line that gives its result."""

    def __init__(self, world: World, *_given: Value, **options: Value) -> None:
        if options.keys() & {"parents", "prefix_chars", "argument_default"}:
            self.refuse()
        self.world = world
        self.arguments: list[_Argument] = []
        self.defaults: Keywords = {}
        self.commands: dict[str, Parser] = {}
        self.command_name: str | None = None

    def attribute(self, name: str) -> Value:
        methods: Keywords = {
            "add_argument": self.add_argument,
            "add_argument_group": lambda *_given, **_named: self,
            "add_subparsers": self.add_subparsers,
            "add_parser": lambda name, **_: self.commands.setdefault(name, Parser(self.world)),
            "set_defaults": self.defaults.update,
            "parse_args": self.parse_args,
            "print_help": lambda: None,
        }
        return Model(methods.get(name, self.refuse))

    def add_argument(self, *flags: str, **options: Value) -> None:
        flag = next((each for each in flags if each.startswith("--")), flags[0])
        is_option = flag.startswith("-")
        name = flag.lstrip("-").replace("-", "_") if is_option else flag
        self.arguments.append(
            _Argument(flag if is_option else None, options.get("dest", name), options)
        )

    def add_subparsers(self, dest: str | None = None, **_options: Value) -> Parser:
        self.command_name = dest
        return self

    def parse_args(self, args: Value = None) -> Value:
        if args is not None:
            self.refuse()
        line: list[str] = []
        values = self.parse(line)
        self.world.command_line = line
        return SimpleNamespace(**values)

    def parse(self, line: list[str]) -> Keywords:
        values = dict(self.defaults)
        operands: list[str] = []
        for argument in self.arguments:
            values[argument.name] = self.value(argument, line if argument.flag else operands)
        needs_end = any(word.startswith("-") for word in operands)
        if needs_end and self.commands:
            self.refuse()
        line += ["--"] * needs_end + operands
        if self.commands:
            names = list(self.commands)
            command = self.pick("command", names)
            line.append(command)
            values |= {self.command_name: command} if self.command_name else {}
            values |= self.commands[command].parse(line)
        return values

    def pick(self, name: str, choices: list[Value]) -> Value:
        text = self.world.read(("option", name), Choice("str", str(choices[0])))
        self.world.machine.compare("contains", text, [str(choice) for choice in choices])
        return next((choice for choice in choices if str(choice) == text), None) or self.refuse()

    def value(self, argument: _Argument, line: list[str]) -> Value:
        world, options, flag = self.world, argument.options, argument.flag
        key = ("option", argument.name)
        action, count = options.get("action", "store"), options.get("nargs")
        if action in ("store_true", "store_false", "count"):
            given = world.read(key, Choice("bool", False), "fixed")
            line += [str(flag)] * given
            return (
                (action != "store_false")
                if given
                else options.get("default", action == "store_false")
            )
        if action not in ("store", "append") or count not in (None, "?", "*", "+", 1):
            return world.unknown if flag and not options.get("required") else self.refuse()
        convert = options.get("type")
        optional = not options.get("required") if flag else count in ("?", "*")
        if "choices" in options:
            text = str(self.pick(argument.name, list(options["choices"])))
        else:
            start = Choice("str", "1") if convert in (int, float) else TEXT
            has_default = optional and options.get("default") is not None
            text = world.read(
                key, ABSENT if has_default else start, optional=optional, shape=_NO_NUL
            )
        if text is None:
            text = options.get("default", [] if count == "*" and not flag else None)
            return (
                world.machine.call(convert, [text]) if convert and isinstance(text, str) else text
            )
        line.append(f"{flag}={text}" if flag else text)
        try:
            value = world.machine.call(convert, [text]) if convert else text
        except Exception:
            raise GiveUp("the command line is refused") from None
        return [value] if action == "append" or count in ("*", "+", 1) else value


def _reads_script(words: list[Value]) -> bool:
    return len(words) < 2 and all(isinstance(word, str) and word == "-" for word in words)


def _start(name: str, world: World, args: Value, *rest: Value, **options: Value) -> Value:
    if rest or options.get("executable") is not None:
        raise GiveUp("a way of starting a process that is not modelled")
    world.machine.budget.weigh(args)
    is_list = isinstance(args, list | tuple)
    if options.get("shell"):
        world.sinks.reach("shell", args[0] if is_list else args)
    else:
        world.sinks.reach("argv", args if is_list else [args])
    world.sinks.reach("path", options.get("cwd"), "chdir")
    world.library.maybe_fail(f"subprocess.{name}")
    is_text = any(
        options.get(each) for each in ("text", "universal_newlines", "encoding", "errors")
    )
    label, site = world.here(f"subprocess.{name}"), world.machine.site
    program, *words = (args[:1] if options.get("shell") else args) if is_list else [args]

    def feed(text: Value) -> None:
        is_bare = isinstance(program, str) and " " not in program and _reads_script(words)
        if is_bare and isinstance(text, str if is_text else bytes):
            world.sinks.reach("fed", text, program, site)

    def communicate(input: Value = None, timeout: Value = None) -> Value:
        feed(input if options.get("stdin") is world.resolve("subprocess.PIPE") else None)
        return output("stdout"), output("stderr")

    feed(options.get("input") if name in ("run", "check_output") else None)

    def output(stream: str) -> Value:
        piped = options.get(stream) is world.resolve("subprocess.PIPE")
        if piped or options.get("capture_output") or (name, stream) == ("check_output", "stdout"):
            return world.read(("result", f"{label} {stream}"), TEXT, "str" if is_text else "bytes")
        return None

    if name == "check_output":
        return output("stdout")
    checked = name == "check_call" or options.get("check")
    status = 0 if checked else world.read(("exists", f"{label} status"), Choice("int", 0), "fixed")
    if name in ("call", "check_call"):
        return status
    process = Thing(world, f"subprocess.{'Popen' if name == 'Popen' else 'CompletedProcess'}", True)
    process.fields |= {"returncode": status, "args": args, "wait": Model(lambda *_, **__: status)}
    process.fields["communicate"] = Model(communicate)
    for stream in ("stdout", "stderr"):
        is_open = name == "Popen"
        process.fields[stream] = (
            Stream(world, partial(output, stream)) if is_open else output(stream)
        )
    return process


@function("asyncio.create_subprocess_exec")
def _start_async(world: World, *args: Value, **options: Value) -> Value:
    return _start("Popen", world, args, **options)


@function(*under("os", "execv execvp execve execvpe"))
def _exec_list(world: World, program: Value, args: Value, *_environment: Value) -> None:
    world.sinks.reach("argv", [program, *args[1:]])
    raise GiveUp("the program ends")


@function(*under("os", "execl execlp"))
def _exec_each(world: World, program: Value, *args: Value) -> None:
    _exec_list(world, program, args)


@function("os.getenv")
def _getenv(world: World, key: Value, default: Value = None) -> Value:
    return world.resolve("os.environ").get(key, default)


@function("csv.reader")
def _csv_rows(world: World, lines: Value, delimiter: str = ",") -> Iterator[Value]:
    """Only rows with no quotes."""
    machine = world.machine
    for line in machine.iterate(lines):
        if '"' in line:
            raise GiveUp("a quoted field")
        yield machine.call(machine.attribute(line.rstrip("\r\n"), "split"), [delimiter])


FUNCTIONS.update(
    {
        f"subprocess.{n}": partial(_start, n)
        for n in ("run", "call", "check_call", "check_output", "Popen")
    }
)
FUNCTIONS["argparse.ArgumentParser"] = Parser
FUNCTIONS.update(
    {
        "os.spawnv": lambda world, _mode, *given: _exec_list(world, *given),
        "os.spawnvp": lambda world, _mode, *given: _exec_list(world, *given),
        "os.spawnl": lambda world, _mode, *given: _exec_each(world, *given),
        "os.spawnlp": lambda world, _mode, *given: _exec_each(world, *given),
        "shutil.which": lambda _world, name: name if "/" in name else f"/usr/bin/{name}",
    }
)
ATTRIBUTES.update(
    {
        "os.environ": _Environment,
        "sys.executable": lambda _: PYTHON,
        "sys.platform": lambda _: "linux",
        "sys.stdout": lambda world: Stream(world, Simulated().refuse),
        "sys.stderr": lambda world: Stream(world, Simulated().refuse),
        "subprocess.PIPE": lambda world: Name(world, "subprocess.PIPE"),
        "asyncio.subprocess.PIPE": lambda world: world.resolve("subprocess.PIPE"),
    }
)
