"""The attributes in which a module states its target."""

from __future__ import annotations

from tosa_rules import VERSIONS, Target
from tosa_validator.formats.mlir.scanner import excerpt
from tosa_validator.formats.mlir.syntax import Attribute

TARGET_ATTRIBUTE = "tosa.target_env"
# `tosa.target_env` cannot say "no extensions" to every tool: IREE and Arm's model converter cannot parse `[]`, and
# tosa-opt's validation refuses `[none]`. So such a target is stated in an attribute of our own, which they pass over.
_OWN_ATTRIBUTE = "tosa_validator.target"
# tosa-translate keeps here the version that a .tosa file stated.
_FILE_VERSION_ATTRIBUTE = "tosa.fbs_version"
# MLIR's one extension for all that the draft splits into EXT-MX-*.
_ALL_MX = "mxfp"
_LONGEST_LIST = 100


def stated_version(attributes: dict[str, Attribute]) -> str | None:
    environment = attributes.get(TARGET_ATTRIBUTE)
    if isinstance(environment, dict):
        stated = _version(environment)
    elif _OWN_ATTRIBUTE in attributes:
        stated = _word(attributes[_OWN_ATTRIBUTE]).partition("+")[0].removeprefix("TOSA-")
    else:
        stated = _word(attributes.get(_FILE_VERSION_ATTRIBUTE))
    version = ".".join(stated.split(".")[:2])
    return version if version in VERSIONS else None


def stated_target(attributes: dict[str, Attribute]) -> str | None:
    """The target that a module states, as text. `parse_target` validates it only if it is needed."""
    if TARGET_ATTRIBUTE not in attributes:
        return _word(attributes[_OWN_ATTRIBUTE]) if _OWN_ATTRIBUTE in attributes else None
    environment = attributes[TARGET_ATTRIBUTE]
    if not isinstance(environment, dict):
        environment = {}
    version = stated_version({TARGET_ATTRIBUTE: environment})
    words = [word.removeprefix("pro_").upper() for word in _words(environment.get("profiles"))]
    words += _words(environment.get("extensions"))
    words = [word for word in (*words, _word(environment.get("level", "none"))) if word.lower() != "none"]
    return "+".join([f"TOSA-{version or _version(environment)}", *dict.fromkeys(words)])


def stating(target: Target) -> dict[str, str]:
    """The text of each attribute that states the target, by the attribute's name."""
    names = sorted(feature.lower().replace("-", "_") for feature in target.features)
    profiles = [name for name in names if name.startswith("pro_")]
    extensions = [name.removeprefix("ext_") for name in names if name.startswith("ext_")]
    if not extensions:
        return {_OWN_ATTRIBUTE: f'"{target}"'}
    if any(name.startswith("mx_") for name in extensions):
        extensions.append(_ALL_MX)
    version = f"{target.version}.draft" if target.draft else target.version
    text = (
        f'#{TARGET_ATTRIBUTE}<specification_version = "{version}", level = "{target.level.lower()}", '
        f"profiles = [{', '.join(profiles)}], extensions = [{', '.join(extensions)}]>"
    )
    return {TARGET_ATTRIBUTE: text}


def _version(environment: dict[str, Attribute]) -> str:
    """The stated version, or the first if there is none, as in the releases that lacked the field."""
    return _word(environment.get("specification_version", VERSIONS[0]))


def _words(value: Attribute | None) -> list[str]:
    if isinstance(value, list) and len(value) <= _LONGEST_LIST:
        return [_word(item) for item in value]
    return [] if value is None else [_word(value)]


def _word(value: Attribute | None) -> str:
    return excerpt(value) if isinstance(value, str | bytes) else "?"
