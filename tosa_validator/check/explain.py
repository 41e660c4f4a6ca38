"""Describes a rule, a device, a TOSA operator or a TFLite operator."""

from collections.abc import Sequence
from textwrap import wrap

from tosa_rules import PRESETS, VERSIONS, Target, operator, operator_names, specification, widest_target
from tosa_rules.tables import Argument, OperatorTable
from tosa_rules.target import device_in, in_order
from tosa_validator.check.diagnosis.kinds import KINDS
from tosa_validator.check.rule_index import find_rule, is_about_a_device, rule_ids
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import VERDICT_OF_KIND
from tosa_validator.core.rules import USER_PREFIX, Limit, Rule, operator_rules
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.devices.described import ABSENCE
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import device_named, is_file_name
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.mapping.device_forms.choosing import close_steps, in_steps
from tosa_validator.mapping.support import describe
from tosa_validator.report.page import Page, Piece

_WIDTH = 110


def explain(page: Page, given: str, device: Device | None) -> None:
    """Writes whatever has the `given` name to the page. Raises UsageError if nothing has it."""
    chosen = device.target if device else None
    target = chosen or widest_target(VERSIONS[0])
    name = given.upper().removeprefix("TOSA.").removeprefix("TFL.")
    own = [limit.rule for limit in device.limits] if device else []
    if described := _device_named(given, device):
        _write_device(page, described)
    if rule := next((each for each in own if each.id.lower() == given.lower()), None) or _rule_named(given, target):
        _write_rule(page, rule)
        if rule.id.endswith(".types") and (table := _table(name.partition(".")[0], target)):
            _write_rows(page, table, chosen)
    if kind := KINDS.get(given.lower().strip("[]")):
        page.line((kind.id, "bold"), " is a cause of findings")
        page.line("  ", kind.meaning)
        page.line("  ", ("hint: ", "dim"), kind.cure)
    if name in BUILTIN_OPERATORS:
        _write_mapping(page, name, device)
    if table := _table(name, target):
        _write_operator(page, table, device)
        if device and (limits := device.limits_of(table.name)):
            page.gap()
            page.line((f"  Limits of {device}", "bold"))
            page.table([(limit.rule.id, limit.rule.meaning) for limit in limits], indent="    ")
    if not page.text():
        raise _unknown(given, own)


def _device_named(name: str, chosen: Device | None) -> Device | None:
    if chosen and chosen.name and chosen.name.lower() == name.lower():
        return chosen
    return device_named(name) if device_in(name) or is_file_name(name) else None


def _write_device(page: Page, device: Device) -> None:
    page.line((str(device), "bold"), f" is {device.target}", " with these limits" if device.limits else "")
    lacking = [limit for limit in device.limits if _is_absence(limit)]
    page.gap()
    page.table([(each.rule.id, each.rule.meaning) for each in device.limits if each not in lacking], indent="  ")
    page.gap()
    names = ", ".join(each.operator for each in lacking if each.operator)
    for line in wrap(f"It has none of these operators: {names}." if names else "", _WIDTH):
        page.line("  ", line)


def _is_absence(limit: Limit) -> bool:
    return limit.rule.id.endswith(f".{ABSENCE}")


def _rule_named(name: str, target: Target) -> Rule | None:
    owner, _, rest = name.partition(".")
    if device := device_in(owner):
        wanted = f"{device}.{rest}".lower()
        return next((each.rule for each in device_named(device).limits if each.rule.id.lower() == wanted), None)
    return find_rule(f"{owner.upper()}.{rest.lower()}", target.version) or find_rule(name.lower())


def _table(name: str, target: Target) -> OperatorTable | None:
    """Returns the operator's table in the target's version, or else in any version that has it."""
    return next(filter(None, (operator(version, name) for version in (target.version, *VERSIONS))), None)


def _unknown(name: str, own: Sequence[Rule]) -> UsageError:
    if name.startswith(USER_PREFIX):
        return UsageError(f"{name} is a constraint of your own, and its docstring says what it means")
    if is_about_a_device(name) and name.partition(".")[0] not in PRESETS and not own:
        return UsageError(f"{name} is a rule of a device of your own: give its file with --target")
    known = [
        *(rule.id for rule in own),
        *PRESETS,
        *rule_ids(),
        *KINDS,
        *BUILTIN_OPERATORS,
        *(each for version in VERSIONS for each in operator_names(version)),
    ]
    return UsageError(f"{name!r} is no rule, TOSA operator or builtin TFLite operator{did_you_mean(name, known)}")


def _write_rule(page: Page, rule: Rule) -> None:
    page.line((rule.id, "bold"))
    page.line("  ", rule.meaning)
    page.line(f"  A finding is of the kind `{rule.kind}`, with the verdict `{VERDICT_OF_KIND[rule.kind]}`.")
    if rule.minor:
        page.line("  It asks for no action, so reports show it as a note.")
    if rule.hint:
        page.line("  ", ("hint: ", "dim"), rule.hint)


def _write_mapping(page: Page, builtin: str, device: Device | None) -> None:
    support = describe(builtin)
    page.line((builtin, "bold"), " in TFLite is ", "mapped" if support.mapped else f"not mapped ({support.rule})")
    page.line("  ", support.text)
    if support.hint:
        page.line("  ", ("hint: ", "dim"), support.hint)
    if device and device.prefers_speed and (steps := close_steps(builtin)):
        most = in_steps(steps)
        page.line(f"  For {device} it may take a quicker form that differs by {most}, unless you pass --exact.")


def _write_operator(page: Page, table: OperatorTable, device: Device | None) -> None:
    version, target = specification(table.version), device.target if device else None
    page.gap()
    page.line((table.name, "bold"), f" in TOSA {table.version}", " (draft)" if version.draft else "")
    if target and target.version != table.version:
        page.line("  ", (f"TOSA {target.version} has no such operator.", "error"))
        target = None
    elif device and any(map(_is_absence, device.limits_of(table.name))):
        page.line("  ", (f"{device} has no such operator.", "error"))
        target = None
    page.table([_argument(argument, table) for argument in table.arguments], indent="  ")
    _write_rows(page, table, target)
    page.gap()
    page.line(("  Rules", "bold"))
    levels = {target.level: target.limits} if target else version.levels
    limits = {f"{table.name}.{limit.rule}": limit.limit for limit in table.limits}
    limits[f"{table.name}.level-rank"] = "MAX_RANK"
    rows = []
    for rule in operator_rules(table).values():
        limit = limits.get(rule.id)
        values = ", ".join(f"{level[limit]} at level {name}" for name, level in levels.items()) if limit else ""
        rows.append((rule.id, f"{rule.meaning} That is {values}." if values else rule.meaning))
    page.table(rows, indent="    ")


def _argument(argument: Argument, table: OperatorTable) -> tuple[str, ...]:
    enum = specification(table.version).enums.get(argument.type) if argument.kind == "enum" else None
    remarks = [", ".join(enum)] if enum else []
    if argument.is_list:
        remarks.append("a list")
    if argument.constant_under:
        remarks.append("constant")
    if argument.optional:
        remarks.append("optional")
    shape = f"[{', '.join(argument.elements)}]" if argument.elements else argument.shape
    return argument.category, argument.name, argument.type or argument.kind, shape, "; ".join(remarks)


def _write_rows(page: Page, table: OperatorTable, target: Target | None) -> None:
    target = target if target and target.version == table.version else None
    page.gap()
    page.line(("  Types", "bold"), f" under {target}" if target else f" in TOSA {table.version}")
    rows: list[Sequence[Piece]] = [[(title, "dim") for title in (*table.columns, "needs", "")]]
    for row in table.rows:
        offered: Piece = "" if target is None else ("yes", "conforms") if target.meets(row.needs) else ("no", "error")
        rows.append([*row.types, _spoken(row.needs), offered])
    page.table(rows, indent="    ")


def _spoken(needs: Sequence[frozenset[str]]) -> str:
    return " or ".join(" and ".join(in_order(together)) for together in needs)
