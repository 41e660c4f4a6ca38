"""Strict access to XML: whatever the importer does not ask for is an error with its line."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lxml import etree

from tosa_language.errors import SpecError

Element = etree._Element


def parse(data: bytes) -> Element:
    parser = etree.XMLParser(
        load_dtd=False, no_network=True, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    # The parser would expand an entity in an attribute whatever its options, so none may be declared.
    if (at := data.find(b"<!ENTITY")) >= 0:
        raise _entity_error(data.count(b"\n", 0, at) + 1)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise SpecError(f"line {error.lineno}: malformed XML: {error.msg}") from None
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():  # type: ignore[union-attr]
        raise _entity_error(1)
    for entry in parser.error_log:
        raise SpecError(f"line {entry.line}: malformed XML: {entry.message}")
    return root


def _entity_error(line: int) -> SpecError:
    return SpecError(f"line {line}: the XML declares an entity, and entities are never loaded")


def line_of(element: Element) -> int:
    return element.sourceline or 0  # type: ignore[return-value]


def fault(element: Element, problem: str) -> SpecError:
    return SpecError(f"line {line_of(element)}: <{element.tag}> {problem}")


def expect(element: Element, attributes: Iterable[str] = (), children: Iterable[str] = ()) -> None:
    """Refuse any attribute or child but those given."""
    for name in sorted(map(str, set(element.attrib) - set(attributes))):
        raise fault(element, f"has the attribute {name!r}, which the importer does not understand")
    for child in element:
        if child.tag not in children:
            raise fault(child, f"is not understood inside <{element.tag}>")
    if children and any(each and each.strip() for each in (element.text, *(child.tail for child in element))):
        raise fault(element, "has text between its children, which the importer does not understand")


def only_child(element: Element, tag: str) -> Element:
    found = element.findall(tag)
    if len(found) != 1:
        raise fault(found[1] if found else element, f"must have exactly one <{tag}> here")
    return found[0]


def matching(element: Element, what: str, value: str, pattern: str) -> str:
    if not re.fullmatch(pattern, value, re.ASCII):
        raise fault(element, f"has the {what} {value!r}, which the importer does not understand")
    return value


def attribute(element: Element, name: str, pattern: str = r"[ -~]+") -> str:
    value = element.get(name)
    if value is None:
        raise fault(element, f"lacks the attribute {name!r}")
    return matching(element, name, value.strip(), pattern)


def text(element: Element, pattern: str) -> str:
    expect(element)
    return matching(element, "text", (element.text or "").strip(), pattern)


def integer(element: Element, name: str) -> int:
    return int(attribute(element, name, r"\d{1,20}"))


def flag(element: Element, name: str) -> bool:
    return name in element.attrib and attribute(element, name, "true|false|1|0") in ("true", "1")


def by_name(elements: Iterable[Element], pattern: str) -> dict[str, Element]:
    """The elements by their `name`, which is an attribute or a child, and may not repeat."""
    named: dict[str, Element] = {}
    for element in elements:
        if element.find("name") is None:
            name = attribute(element, "name", pattern)
        else:
            name = text(only_child(element, "name"), pattern)
        if name in named:
            raise fault(element, f"repeats the name {name}")
        named[name] = element
    return named
