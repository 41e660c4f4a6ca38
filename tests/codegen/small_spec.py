"""A specification of our own with two operators, and a checkout of the project that is generated from it."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
XML = """<?xml version="1.0"?>
<!DOCTYPE tosa SYSTEM "never-loaded.dtd">
<tosa>
  <version major="1" minor="0" patch="0" draft="false"/>
  <profiles><profile name="PRO-INT"/><profile name="PRO-FP"/></profiles>
  <profile_extensions>
    <profile_extension name="EXT-INT16"><profile_supported>PRO-INT</profile_supported></profile_extension>
  </profile_extensions>
  <levels>
    <level name="none" max_rank="32" max_kernel="99" max_log2_size="63" max_nesting="9"/>
    <level name="8K" max_rank="6" max_kernel="8" max_log2_size="31" max_nesting="6"/>
  </levels>
  <operators>
    <operatorgroup name="small">
      <operator>
        <name>TWICE</name>
        <arguments>
          <argument category="input" name="input" type="tensor_t" tensor-element-type="in_t" shape="[N,W]">
            <levellimit value="W" limit="MAX_KERNEL"/>
            <rank min="2" max="2"/>
          </argument>
          <argument category="attribute" name="gap" type="i32_t" tensor-element-type="-" shape="-"/>
          <argument category="output" name="output" type="tensor_t" tensor-element-type="in_t" shape="[N,2*W]">
            <rank min="2" max="2"/>
          </argument>
        </arguments>
        <types><type name="in_t"/></types>
        <typesupport mode="a" version_added="1.0" in_t="i8_t"><op_profile name="PRO-INT"/></typesupport>
      </operator>
      <operator>
        <name>NOTHING</name>
        <arguments/>
        <typesupport mode="b" version_added="1.0"><op_profile name="PRO-FP"/></typesupport>
      </operator>
    </operatorgroup>
  </operators>
</tosa>
"""
CONSTRAINT = """
[TWICE.gap-positive]
claims = ["%s"]
holds = "gap >= 1"
meaning = "The gap is at least 1."
message = "the gap is {gap}"
hint = "Widen it."
"""
JUDGE = """
import sys
from tosa_rules import parse_target
from tosa_validator.engine.judge import judge
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor

target, dtype, width, gap = sys.argv[1:]
source, result = Tensor(dtype, (1, int(width))), Tensor(dtype, (1, 2 * int(width)))
node = Node("TWICE", [source], [result], {"gap": int(gap)} if gap else {})
for finding in judge(Graph([Region("main", [source], [node], [result])]), parse_target(target)).findings:
    print(finding.rule)
"""
ROUND_TRIP = """
import io
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.formats.tosa.writer import write_graph
from tosa_validator.graph.nodes import Graph, Region

write_graph(Graph([Region("main", [], [], [])], version=sys.argv[1]), file := io.BytesIO())
graph = read_graph(file.getvalue())
print(graph.version, *(finding.rule for finding in graph.findings))
"""


def make_project(root):
    """The hand-written part of the project, with no version imported and no constraints."""
    shutil.copytree(ROOT / "tosa_rules", root / "tosa_rules", ignore=shutil.ignore_patterns("v[0-9]*", "__pycache__"))
    (root / "spec" / "constraints").mkdir(parents=True)
    shutil.copy(ROOT / "spec" / "supplement.toml", root / "spec")
    (root / "spec" / "waivers.toml").write_text("")
    (root / "spec" / "run-time.toml").write_text("")
    (root / "spec" / "accuracy.toml").write_text("")


def make_checkout(folder):
    operators = folder / "pseudocode" / "operators"
    operators.mkdir(parents=True)
    (folder / "tosa.xml").write_text(XML)
    (operators / "TWICE.tosac").write_text("// Ours.\nERROR_IF(gap < 1);\n")
    (operators / "NOTHING.tosac").write_text("")


def output_of(root, script, *arguments):
    """Runs a script in a new process, which finds `root`'s tosa_rules first."""
    script = f"import sys; sys.path[:0] = [{str(root)!r}, {str(ROOT)!r}]\n{script}"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def rules_broken(root, target="TOSA-1.0+INT+8k", dtype="i8", width=8, gap=1):
    return output_of(root, JUDGE, target, dtype, width, gap)


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts}
