import re
from pathlib import Path

from tosa_validator.core import limits


def test_the_docs_give_every_limit_with_its_value():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
    documented = dict(re.findall(r"^\| `(MAX_\w+)` \| ([\d,]+) \|", page, re.MULTILINE))
    assert documented == {name: f"{value:,}" for name, value in vars(limits).items() if name.startswith("MAX_")}
