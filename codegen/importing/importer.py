"""Reads tosa.xml into the model. Descriptions are dropped, except for the names of an array's elements."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace

from codegen.importing import xml_reading as xml
from codegen.importing.xml_reading import Element, attribute, by_name, expect, fault, only_child
from codegen.spec.model import DEDUCE, NO_TYPE, Argument, EnumValue, OperatorSpec, Spec, Support

_NAME = r"[A-Za-z]\w*"
_UPPER_NAME = r"[A-Z][A-Z0-9_]*"
_DATA_TYPE = r"(bool|tensor_size|(i|bs|fp|bf|mxint)\d\w*)_t"
_ELEMENT_NAMES = re.compile(rf"\s*\[\s*({_NAME}(?:\s*,\s*{_NAME})*)\s*\]", re.ASCII)
_CONTAINERS = {"tensor_t": "tensor", "tensor_list_t": "tensor_list"}
_UNTYPED_KINDS = {"shape_t": "shape", "shape_list_t": "shape_list", "tosa_graph_t": "graph", "String": "string"}
_OPERAND_KINDS = ("tensor", "tensor_list", "shape", "shape_list")
# The engine's own rules read these.
_NEEDED_LIMITS = ("MAX_RANK", "MAX_LOG2_SIZE", "MAX_NESTING")


def import_xml(data: bytes) -> Spec:
    root = xml.parse(data)
    if root.tag != "tosa":
        raise fault(root, "is not <tosa>, the root of the specification's XML")
    version = only_child(root, "version")
    expect(version, ("major", "minor", "patch", "draft"))
    release = ".".join(str(xml.integer(version, part)) for part in ("major", "minor", "patch"))
    if release.startswith("0."):
        raise fault(version, f"says {release}, and versions before 1.0 have another format")
    expect(root, children=("version", "profiles", "profile_extensions", "levels", "operators", "enum"))
    profiles = _profiles(only_child(root, "profiles"))
    extensions = _extensions(root, profiles)
    enums = {name: _enum(enum, extensions) for name, enum in by_name(root.findall("enum"), _NAME).items()}
    levels = _levels(only_child(root, "levels"))
    _check_words([*root.findall("profiles/*"), *root.findall("profile_extensions/*"), *root.findall("levels/*")])
    digest = hashlib.sha256(data).hexdigest()
    spec = Spec(release, xml.flag(version, "draft"), digest, profiles, extensions, levels, enums, [])
    return replace(spec, operators=_operators(only_child(root, "operators"), spec))


def _check_words(elements: list[Element]) -> None:
    """Checks the names of profiles, extensions and levels, which a target spells in any case and without prefixes."""
    taken: dict[str, str] = {}
    for element in elements:
        name = attribute(element, "name")
        word = re.sub("^(PRO|EXT)-", "", name).lower().replace("-", "_")
        if taken.setdefault(word, name) != name:
            raise fault(element, f"is {name}, which a target could not tell from {taken[word]}")


def _profiles(parent: Element) -> list[str]:
    expect(parent, children=("profile",))
    if not len(parent):
        raise fault(parent, "has no profile")
    for profile in parent:
        expect(profile, ("profile", "name", "status", "description"))
    return list(by_name(parent, r"PRO-[A-Z0-9-]+"))


def _extensions(root: Element, profiles: list[str]) -> dict[str, list[str]]:
    for parent in root.findall("profile_extensions"):
        expect(parent, children=("profile_extension",))
    extensions = {}
    for name, extension in by_name(root.findall("profile_extensions/*"), r"EXT-[A-Z0-9-]+").items():
        expect(extension, ("name", "status", "description"), ("profile_supported",))
        pattern = "|".join(profiles)
        extensions[name] = [xml.text(each, pattern) for each in extension]
    return extensions


def _levels(parent: Element) -> dict[str, dict[str, int]]:
    expect(parent, children=("level",))
    elements = by_name(parent, r"\w+")
    if "none" not in elements:
        raise fault(parent, "lacks the level 'none'")
    stated = [name for name in map(str, elements["none"].attrib) if re.fullmatch(r"max_[a-z0-9_]+", name)]
    names = list(dict.fromkeys([*stated, *map(str.lower, _NEEDED_LIMITS)]))
    for level in parent:
        expect(level, ("name", *names))
        if xml.integer(level, "max_log2_size") > 1024:
            raise fault(level, "has a max_log2_size above 1024")
    return {name: {limit.upper(): xml.integer(level, limit) for limit in names} for name, level in elements.items()}


def _enum(enum: Element, extensions: dict[str, list[str]]) -> dict[str, EnumValue]:
    expect(enum, ("name", "description", "extension"), ("enumval",))
    values = {}
    for name, value in by_name(enum, _UPPER_NAME).items():
        expect(value, ("name", "value", "description", "extension", "or_extension"))
        holder = value if "extension" in value.attrib else enum
        keys = [key for key in ("extension", "or_extension") if key in holder.attrib]
        needed = [attribute(holder, key, "|".join(extensions)) for key in keys]
        values[name] = EnumValue(xml.integer(value, "value"), needed)
    return values


def _operators(parent: Element, spec: Spec) -> list[OperatorSpec]:
    expect(parent, children=("operatorgroup",))
    groups = {}
    for group in parent:
        expect(group, ("name",), ("operator",))
        groups.update(dict.fromkeys(group, attribute(group, "name", r"[\w -]+")))
    return [_operator(name, groups[each], each, spec) for name, each in by_name(groups, _UPPER_NAME).items()]


def _operator(name: str, group: str, element: Element, spec: Spec) -> OperatorSpec:
    expect(element, children=("name", "arguments", "types", "typesupport"))
    for types in element.findall("types"):
        expect(types, children=("type",))
        for column in types:
            expect(column, ("name",))
    columns = list(by_name(element.findall("types/type"), _NAME))
    parent = only_child(element, "arguments")
    expect(parent, children=("argument",))
    arguments = [_argument(each, spec) for each in by_name(parent, _NAME).values()]
    for category in ("input", "output"):
        if sum(each.category == category and each.kind.endswith("_list") for each in arguments) > 1:
            raise fault(parent, f"has two {category} lists, whose members could not be told apart")
    supports = [_support(each, columns, spec) for each in element.findall("typesupport")]
    if not supports:
        raise fault(element, f"{name} has no <typesupport>")
    return OperatorSpec(name, group, columns, arguments, supports)


def _argument(element: Element, spec: Spec) -> Argument:
    expect(
        element,
        ("category", "name", "type", "shape", "optional", "tensor-element-type", "tensor-element-scale-type"),
        ("description", "levellimit", "rank", "ctc", "ctc_remove"),
    )
    category = attribute(element, "category", "input|output|attribute")
    kind, element_type = _kind_and_type(element, spec)
    optional = xml.flag(element, "optional")
    shape, ranks = attribute(element, "shape"), _ranks(element)
    if category == "input" and kind == "scalar":
        # Only tensors flow between operators, and a single value travels as zero points do.
        kind, shape, ranks = "tensor", "[1]", ["1", "1"]
    if category != "attribute" and (kind not in _OPERAND_KINDS or optional):
        raise fault(element, f"is an {category} that is optional or not a tensor or shape, which is not understood")
    if category == "attribute" and kind.endswith("_list"):
        raise fault(element, "is an attribute that is a list, which is not understood")
    names = _ELEMENT_NAMES.match(element.findtext("description") or "")
    elements = re.findall(_NAME, names[1]) if names else []
    scale_type = "tensor-element-scale-type"
    return Argument(
        name=attribute(element, "name"),
        category=category,
        kind=kind,
        type=element_type,
        scale_type=attribute(element, scale_type, _NAME) if scale_type in element.attrib else "",
        shape="" if shape == "-" else shape,
        ranks=ranks,
        elements=elements if shape == f"[{len(elements)}]" else [],
        optional=optional,
        constant_under=_single_features(element, "ctc", spec),
        freed_by=_single_features(element, "ctc_remove", spec),
        limits=[_limit(limit, spec) for limit in element.findall("levellimit")],
        line=xml.line_of(element),
    )


def _kind_and_type(element: Element, spec: Spec) -> tuple[str, str]:
    declared = attribute(element, "type", rf"{_NAME}_t|String")
    if declared in _UNTYPED_KINDS:
        return _UNTYPED_KINDS[declared], ""
    if declared in spec.enums:
        return "enum", declared
    kind = _CONTAINERS.get(declared, "scalar")
    name = declared if kind == "scalar" else attribute(element, "tensor-element-type", rf"{_NAME}_t|-")
    if re.fullmatch(_DATA_TYPE, name):
        return kind, name.removesuffix("_t")
    return kind, "" if name == NO_TYPE else name


def _ranks(argument: Element) -> list[str]:
    if argument.find("rank") is None:
        return []
    rank = only_child(argument, "rank")
    expect(rank, ("min", "max"))
    most = attribute(rank, "max", r"\d{1,3}|MAX_RANK( *- *\d{1,3})?")
    least = attribute(rank, "min", r"\d{1,3}")
    if most.isdecimal() and int(least) > int(most):
        raise fault(rank, "has a min above its max")
    return [least, re.sub(" *- *", " - ", most)]


def _limit(element: Element, spec: Spec) -> list[str]:
    expect(element, ("value", "limit"))
    return [attribute(element, "value"), attribute(element, "limit", "|".join(spec.limit_names))]


def _single_features(argument: Element, tag: str, spec: Spec) -> list[str]:
    for parent in argument.findall(tag):
        expect(parent, children=("op_profile",))
        for profile in parent:
            expect(profile, ("name",))
    pattern = "|".join([*spec.profiles, *spec.extensions])
    return [attribute(profile, "name", pattern) for profile in argument.findall(f"{tag}/op_profile")]


def _support(element: Element, columns: list[str], spec: Spec) -> Support:
    expect(element, ("mode", "version_added", *columns), ("op_profile", "type_set", "type_bind"))
    needs = [_together(profile, spec) for profile in element.findall("op_profile")]
    if not needs:
        raise fault(element, "has no <op_profile>")
    support = Support(attribute(element, "version_added", r"\d+\.\d+"), needs, line=xml.line_of(element))
    for column in columns:
        if column in element.attrib:
            support.types[column] = [attribute(element, column, rf"{_DATA_TYPE}|-|\d{{1,9}}").removesuffix("_t")]
    _bind_sets(element, columns, support)
    for column in columns:
        source = support.same_as.get(column) or support.access_type_of.get(column) or column
        if source not in support.types:
            raise fault(element, f"gives no type for {source}")
    return support


def _together(profile: Element, spec: Spec) -> list[str]:
    keys = ("name", "and_name", "and_name2")
    expect(profile, keys)
    pattern = "|".join([*spec.profiles, *spec.extensions, DEDUCE])
    return [attribute(profile, key, pattern) for key in keys if key == "name" or key in profile.attrib]


def _bind_sets(element: Element, columns: list[str], support: Support) -> None:
    sets = {}
    for name, each in by_name(element.findall("type_set"), r"\w+").items():
        expect(each, ("name", "values"))
        values = attribute(each, "values", r"[\w\s]+").split()
        sets[name] = [xml.matching(each, "type", value, _DATA_TYPE).removesuffix("_t") for value in values]
    for bind in element.findall("type_bind"):
        expect(bind, ("type", "set", "same_as", "access_elem_type"))
        column = attribute(bind, "type", "|".join(columns))
        values = sets.get(attribute(bind, "set"), [])
        if not values:
            raise fault(bind, f"names the set {bind.get('set')!r}, which this row does not define")
        if column in support.types or column in support.same_as or column in support.access_type_of:
            raise fault(bind, f"gives {column} a second type")
        if "same_as" in bind.attrib:
            support.same_as[column] = attribute(bind, "same_as", _NAME)
        elif "access_elem_type" in bind.attrib:
            support.access_type_of[column] = attribute(bind, "access_elem_type", _NAME)
        else:
            support.types[column] = values
