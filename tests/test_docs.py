"""The README and the manual: their examples run and print what is shown, and their links lead somewhere.

CONTRIBUTING.md says what is done with each kind of block.
"""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.cli.models import ROOT
from tests.formats.container_files import abs_graph, delegate, program
from tosa_validator import SourceFrame
from tosa_validator.formats.registry import SUFFIXES

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|//) (\w+\.\w+)\n")
# The pages whose examples run other tools, and the packages of those.
NEEDS = {
    "README.md": ("ethosu", "ai_edge_litert"),
    "keras.md": ("ethosu", "ai_edge_litert"),
    "compile.md": ("ethosu", "ai_edge_litert"),
    "verify.md": ("ai_edge_litert", "tosa_tools"),
    "formats.md": ("tosa_tools",),
}


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def shell(command):
    """Runs with this checkout's code, and with the programs of this environment and of the working directory."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.getcwd(), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(
        command, shell=True, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )


def run_session(text):
    for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        result = shell(command)
        transcript = f"$ {command}\n{result.stdout}"
        assert result.returncode in ((0, 1) if shown else (0,)), transcript
        # A line of dots may stand for no lines at all.
        pattern = shown.replace("...\n", "...") or "..."
        assert doctest.OutputChecker().check_output(pattern, result.stdout, doctest.ELLIPSIS), transcript


def run_python(text, page):
    code = compile(text, page.name, "exec")
    if not text.startswith("# Needs "):
        names = {}
        exec(code, names)
        for name in names:
            if name.startswith("test_"):
                names[name]()


@pytest.fixture
def with_models(tmp_path, monkeypatch):
    """The example models, and stand-ins for the files that the snippets for TensorFlow and ExecuTorch write."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["build_models.py"])
    runpy.run_path(str(ROOT / "examples/build_models.py"), run_name="__main__")
    shutil.copy("models/fits.tflite", "model.tflite")
    graph = abs_graph("fp32", source=SourceFrame("models/net.py", 19, "stem"))
    Path("model.pte").write_bytes(program({"forward": [delegate(graph, "TOSA-1.0+FP")]}))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(language in ("console", "python") for language, _ in blocks(page))],
    ids=lambda page: page.name,
)
def test_examples(page, with_models):
    if missing := [package for package in NEEDS.get(page.name, ()) if find_spec(package) is None]:
        pytest.skip(f"needs {', '.join(missing)}")
    for language, text in blocks(page):
        if named := FILE_NAME.match(text):
            Path(named[1]).write_text(text)
        elif language == "console":
            run_session(text)
        elif language == "python":
            run_python(text, page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_command_stands_in_a_block_that_is_not_run(page):
    unrun = "".join(text for language, text in blocks(page) if language != "console")
    assert not re.findall(r"^(?:\$ )?tosa-validate .*", unrun, re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / name).resolve() if name else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path.name


def test_the_readme_links_to_every_page():
    assert {path for path, _ in links(PAGES[0])} >= set(PAGES[1:])


def test_the_pages_that_the_code_names_exist():
    folders = "codegen", "fuzz", "spec", "tests", "tosa_language", "tosa_rules", "tosa_validator"
    sources = [path for folder in folders for suffix in ("py", "toml") for path in (ROOT / folder).rglob(f"*.{suffix}")]
    named = {name for path in sources for name in re.findall(r"\bdocs/([\w-]+\.md)", path.read_text("utf-8"))}
    assert named and named <= {page.name for page in PAGES}


def test_every_suffix_is_documented():
    assert [suffix for suffix in SUFFIXES if f"`{suffix}`" not in prose(DOCS / "formats.md")] == []
