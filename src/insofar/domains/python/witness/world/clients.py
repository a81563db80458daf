"""Network clients whose checks of the peer depend on an option's value, which no row can say."""

from __future__ import annotations

from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator.values import GiveUp, Value
from insofar.domains.python.witness.world.library import Name, Thing
from insofar.domains.python.witness.world.registry import function

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

_RULE = "tls-verification"


def _last_name(value: Value) -> str:
    return value.name.rpartition(".")[2] if isinstance(value, Name) else ""


def _judge(world: World, value: Value, setting: str, is_bad: bool) -> None:
    world.sinks.record(world.machine.site, _RULE, value, setting if is_bad else None)


def _is_off(value: Value) -> bool:
    return isinstance(value, int) and not value


@function("pycurl.Curl.setopt")
def _set_curl_option(world: World, _curl: Value, option: Value, value: Value) -> None:
    name = _last_name(option)
    if name == "URL":
        world.sinks.reach("fetch", value, "pycurl.Curl.setopt")
    elif name.startswith("SSL_VERIFY"):
        _judge(world, value, f"turns {name} off", _is_off(value))


@function("ldap.set_option")
def _set_ldap_option(world: World, option: Value, invalue: Value) -> None:
    if _last_name(option) == "OPT_X_TLS_REQUIRE_CERT":
        level = _last_name(invalue)
        is_bad = level in ("OPT_X_TLS_NEVER", "OPT_X_TLS_ALLOW") or _is_off(invalue)
        _judge(world, level, "accepts an LDAP server with any certificate", is_bad)


@function("ldap.ldapobject.LDAPObject.set_option")
def _set_connection_option(world: World, _connection: Value, option: Value, invalue: Value) -> None:
    _set_ldap_option(world, option, invalue)


@function("ldap3.Server")
def _ldap_server(
    world: World, _host: Value = None, port: Value = None, use_ssl: Value = False, **options: Value
) -> Thing:
    is_bad = use_ssl is True and options.get("tls") is None
    _judge(world, use_ssl, "uses TLS with no `Tls` object, and so checks no certificate", is_bad)
    return Thing(world, "ldap3.Server", live=True)


@function("OpenSSL.SSL.Context")
def _openssl_context(world: World, method: Value) -> Thing:
    return Thing(world, "OpenSSL.SSL.Context", live=False)


@function("websocket.create_connection")
def _open_websocket(
    world: World, url: Value, timeout: Value = None, sslopt: Value = None, **_options: Value
) -> Thing:
    if not isinstance(url, str) or not isinstance(sslopt, dict | None):
        raise GiveUp("a connection that is not modelled")
    options = sslopt or {}
    is_off = _last_name(options.get("cert_reqs")) == "CERT_NONE"
    is_off = is_off or _is_off(options.get("check_hostname"))
    is_bad = is_off and not url.startswith("ws://") and "context" not in options
    _judge(world, url, "opens a WebSocket with a check of the certificate turned off", is_bad)
    return Thing(world, "websocket.WebSocket", live=True)
