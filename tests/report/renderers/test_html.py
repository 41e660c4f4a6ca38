"""The HTML report in headless Chromium."""

import shutil

import pytest

from tests.cli.models import INT, chain
from tosa_validator import Graph, Location, Node, OperatorReport, Region, Tensor, literal, validate
from tosa_validator.report.renderers.html import render
from tosa_validator.report.renderers.picture import lay_out

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens reports offline. Any error, refused script or request for another file fails the test."""
    page = browser.new_page(offline=True)
    page.set_default_timeout(120_000)
    path = tmp_path / "report.html"
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def show(*reports):
        path.write_text(render(reports), "utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not faults


def in_view(page, selector, pane):
    inner, outer = page.locator(selector).bounding_box(), page.locator(pane).bounding_box()
    return outer["y"] <= inner["y"] <= outer["y"] + outer["height"] - inner["height"]


def test_filter_rows_and_picture(show):
    page = show(validate(chain("INT32", "FLOAT32", "Detect", "INT32"), INT))
    assert page.inner_text("h2") == f"<bytes> is unmappable to {INT}: 2 of 4 operators"
    assert page.locator("svg g:not(.conforms) text").all_text_contents() == ["! #1 ADD", "! #2 Detect"]
    page.fill("[type=search]", "add TYPES")
    assert page.locator(".row:visible summary > span:first-child").all_text_contents() == ["#1"]
    page.fill("[type=search]", "")
    page.check("[type=checkbox]")
    assert page.inner_text("output") == "2 of 4"
    page.click(".row:nth-of-type(3) summary")
    assert page.is_visible(".row:nth-of-type(3) .finding")
    assert page.text_content("svg .chosen text") == "! #2 Detect"
    page.click("svg g[data-at='3']")
    assert page.inner_text(".row:nth-of-type(4) pre") == "ADD(i32[1,4], i32[1,4]) -> i32[1,4]"
    assert page.inner_text("output") == "4 of 4"


def test_names_stay_text(show, reports):
    page = show(*reports.values())
    assert page.locator("script").count() == 1
    assert page.locator("img").count() == 0
    assert page.title().startswith("conforms: 2")
    page.click("a[href='#report-5']")
    assert '<script>document.title="run"</script>' in page.inner_text("#report-5")


def test_two_thousand_operators_open_on_the_first_failure(show):
    page = show(validate(chain(*["INT32"] * 1500, "Detect", *["INT32"] * 499), INT))
    assert in_view(page, "svg .unmappable", ".picture")
    assert in_view(page, ".row[open]", ".rows")
    page.fill("[type=search]", "y1999")
    assert page.inner_text("output") == "1 of 2000"


def test_a_graph_opens_on_the_operator_that_fails_and_not_on_its_constant(show):
    x, y = literal("fp32", (1,), [1.0]), Tensor("fp32", (1,))
    page = show(validate(Graph([Region("main", [], [Node("CONST", [], [x]), Node("ABS", [x], [y])], [y])]), INT))
    assert page.locator(".row.flagged").count() == 2
    assert page.inner_text(".row[open] summary > span:nth-child(2)") == "ABS"


def test_a_graph_that_is_tied_in_knots_is_drawn():
    a, b, c = (Tensor("i32", (1,)) for _ in range(3))
    branch = Region("branch", [], [Node("ABS", [b], [c])], [c])
    nodes = [Node("ABS", [b], [a]), Node("ADD", [a, b], [b]), Node("COND_IF", [a], [], {"then_graph": branch})]
    report = validate(Graph([Region("main", [], nodes, [a])]))
    assert [operator.reads_from for operator in report.operators] == [(), (0,), (0,), ()]
    assert render([report]).count("<rect") == 4


def test_constants_stand_to_the_right_of_the_operators():
    steps = [("CONST", ()), ("ABS", ()), ("ADD", (0, 1))]
    operators = [OperatorReport(Location(at, name), "conforms", reads, ()) for at, (name, reads) in enumerate(steps)]
    assert [lay_out(operators)[None, 0, at][1] for at in range(3)] == [1, 0, 0]


def test_layout_has_no_overlaps_and_flows_down():
    reads = [(), (), (0,), (0,), (0, 1), (), (2, 3, 4, 5), (0, 6)]
    operators = [
        OperatorReport(Location(index, "ADD", None, scope), "conforms", sources, ())
        for scope in (0, 1)
        for index, sources in enumerate(reads)
    ]
    cells = lay_out(operators)
    assert len(set(cells.values())) == len(operators)
    for scope in 0, 1:
        rows = [cells[None, scope, index][0] for index in range(len(reads))]
        assert all(rows[a] < rows[b] for b, sources in enumerate(reads) for a in sources)
    assert cells[None, 0, 7][0] < cells[None, 1, 0][0]
    assert cells[None, 0, 5][0] == cells[None, 0, 6][0] - 1
