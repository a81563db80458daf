"""Commands declared with click, whose options are read as `argparse` would read them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator.values import Function, GiveUp, Model, Value
from insofar.domains.python.witness.world.registry import FUNCTIONS, function
from insofar.domains.python.witness.world.scripts import Parser

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

_DECLARED = "__click_params__"
_PLAIN_OPTIONS = frozenset({"default", "required", "type", "help", "show_default", "is_flag"})


def _declare(_world: World, *flags: str, **options: Value) -> Value:
    def decorate(command: Value) -> Value:
        if isinstance(command, Function):
            command.attributes.setdefault(_DECLARED, []).insert(0, (flags, options))
        return command

    return Model(decorate)


def _add(parser: Parser, flags: tuple[str, ...], options: dict[str, Value]) -> None:
    default = options.get("default")
    kind = options.get("type") or (str if default is None else type(default))
    is_plain = options.keys() <= _PLAIN_OPTIONS and any(kind is k for k in (str, int, float, bool))
    if not is_plain or (kind is bool) > ("is_flag" in options) or len({f[0] for f in flags}) > 1:
        raise GiveUp("an option that is not modelled")
    if options.get("is_flag"):
        parser.add_argument(*flags, action="store_true")
    elif flags[0].startswith("-"):
        parser.add_argument(*flags, type=kind, default=default, required=options.get("required"))
    else:
        count = None if options.get("required", default is None) else "?"
        parser.add_argument(flags[0].lower(), type=kind, default=default, nargs=count)


def _run(world: World, command: Function) -> None:
    parser = Parser(world)
    for flags, options in command.attributes.get(_DECLARED, ()):
        _add(parser, flags, options)
    world.machine.call(command, [], dict(vars(parser.parse_args())))
    raise GiveUp("the program ends")


@function("click.command")
def _command(world: World, name: Value = None, help: Value = None) -> Value:
    return Model(lambda command: Model(partial(_run, world, command)))


FUNCTIONS.update(dict.fromkeys(("click.argument", "click.option"), _declare))
FUNCTIONS.update(dict.fromkeys(("click.echo", "click.secho"), lambda *_given, **_named: None))
