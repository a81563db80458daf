"""Reads a page as a browser would."""

from __future__ import annotations

import re
from html.parser import HTMLParser


class Scripts(HTMLParser):
    """Collects the script that a browser would run: elements, handlers and `javascript:` links."""

    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "title", "xmp", "noscript", "iframe")  # type: ignore[assignment, misc, unused-ignore]

    def __init__(self) -> None:
        super().__init__()
        self.scripts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name.startswith("on"):
                self.scripts.append(value)
            elif value and (tag, name) in (("a", "href"), ("form", "action"), ("iframe", "src")):
                self.scripts += re.findall(r"^javascript:(.*)", value)

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "script":
            self.scripts.append(data)
