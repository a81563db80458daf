"""What the two SDKs have in common: loading, keys, addresses, errors and logs."""

from __future__ import annotations

import contextlib
import logging
import os
import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from insofar.agents.protocol import CallError, ModelError
from insofar.agents.secrets import Secrets

# The SDKs refuse to start with no key, even for a server that wants none.
NO_KEY = "none"

_PASSING_STATUSES = (408, 409, 429)
_LOGGERS = ("anthropic", "openai", "httpx", "httpcore")


def load(package: str) -> ModuleType:
    try:
        return import_module(package)
    except ImportError as error:
        raise ModelError(
            f"this model needs the `{package}` package, which cannot be imported ({error}); "
            f"get it with `pip install {package}`, or install insofar's `{package}` extra"
        ) from error


def read_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[ -~]*", key):
        raise ModelError(f"{variable} holds a line break or a character that no key has")
    return key or None


def read_url(url: str) -> tuple[str, list[str]]:
    """The address as it may be shown, and the parts of it that may not."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if usable and url.isprintable():
            shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
            login = [unquote(parts.username or ""), unquote(parts.password or "")]
            return shown, [*login, ":".join(login), *dict(parse_qsl(parts.query)).values()]
    raise ModelError("the model's base URL is not an address such as http://localhost:8000/v1")


@contextlib.contextmanager
def starting(name: str, secrets: Secrets) -> Iterator[None]:
    """Around the making of a client, which reads proxy and certificate settings."""
    try:
        yield
    except Exception as error:
        raise ModelError(secrets.hide(f"{name} cannot be set up: {error}")) from None
    for label, logger in list(logging.root.manager.loggerDict.items()):
        if label.startswith(_LOGGERS) and isinstance(logger, logging.Logger):
            _LOG_FILTER.secrets[name] = secrets
            logger.addFilter(_LOG_FILTER)


@contextlib.contextmanager
def calling(sdk: ModuleType, key_advice: str) -> Iterator[None]:
    """Around a request and the reading of its response, whose shape the SDKs do not check."""
    try:
        yield
    except sdk.APIStatusError as error:
        raise _from_status(error, key_advice) from None
    except sdk.APITimeoutError:
        raise CallError("gave no reply in time", retry=True) from None
    except sdk.APIConnectionError as error:
        cause = error.__cause__
        never_sent = type(cause).__name__ == "ConnectError"
        problem = "cannot be reached" if never_sent else "broke off"
        raise CallError(f"{problem}: {cause}", retry=True, free=never_sent) from None
    except (sdk.APIError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CallError("sent something that is not a model's reply", retry=True) from None


def count(usage: object, name: str, otherwise: int = 0) -> int:
    value = getattr(usage, name, None)
    return value if type(value) is int and value >= 0 else otherwise


def _from_status(error: Any, key_advice: str) -> Exception:
    status = error.status_code
    if status in (401, 403):
        # What the server said is left out: it often quotes a part of the key.
        return ModelError(f"refused access (HTTP {status}); {key_advice}")
    detail = error.body.get("error", error.body) if isinstance(error.body, dict) else error.body
    said = detail.get("message", detail) if isinstance(detail, dict) else detail
    message = f"answered HTTP {status}" + (f": {said}" if said else "")
    if status == 404:
        return ModelError(f"{message}; check the model's name and the base URL")
    wait = error.response.headers.get("retry-after", "")
    return CallError(
        message,
        retry=status in _PASSING_STATUSES or status >= 500,
        free=True,
        wait=float(wait) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait) else None,
    )


class _HideSecrets(logging.Filter):
    """The SDKs' debug logs quote the headers of a response, where a server may echo the key."""

    def __init__(self) -> None:
        super().__init__()
        self.secrets: dict[str, Secrets] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if record.exc_info:
            text += "\n" + logging.Formatter().formatException(record.exc_info)
        for secrets in list(self.secrets.values()):
            text = secrets.hide(text)
        record.msg, record.args, record.exc_info = text, None, None
        return True


_LOG_FILTER = _HideSecrets()
