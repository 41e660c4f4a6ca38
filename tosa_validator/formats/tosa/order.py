"""TOSA runs operators in any topological order, so a file may list a consumer before its producer."""

from __future__ import annotations

from tosa_validator.graph import Node


def producers_first(nodes: list[Node]) -> list[Node]:
    """The nodes as they are listed, except that each producer moves up to just before its first consumer.

    In a cycle, one operand is still used before it is made, for the rules to find.
    """
    producer = {tensor: node for node in reversed(nodes) for tensor in node.outputs}
    ordered = []
    seen = set()
    for start in nodes:
        if start in seen:
            continue
        seen.add(start)
        waiting = [(start, iter(start.inputs))]
        while waiting:
            for tensor in waiting[-1][1]:
                earlier = producer.get(tensor)
                if earlier is not None and earlier not in seen:
                    seen.add(earlier)
                    waiting.append((earlier, iter(earlier.inputs)))
                    break
            else:
                ordered.append(waiting.pop()[0])
    return ordered
