import shutil
from xml.etree import ElementTree

import pytest

from infometh.formats.tables.table import Table
from report.browser import Browser
from report.studies import DOLLARS, MARKUP, ODD_GENE

TROUBLE = ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Page.javascriptDialogOpening")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(browser, report):
    """The open report. Whatever a test does to it must cause no error and no request."""
    path = report.out / "report.html"
    browser.open(path)
    yield browser
    browser.value("0")
    assert browser.seen(*TROUBLE) == []
    assert [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")] == [path.as_uri()]


def texts(page, selector):
    return page.value(f"[...document.querySelectorAll({selector!r})].map(node => node.textContent)")


def column(page, table, title):
    return texts(page, f"#{table} td:nth-child({texts(page, f'#{table} th').index(title) + 1})")


def click(page, selector, text):
    page.value(f"document.querySelectorAll({selector!r})[{texts(page, selector).index(text)}].click()")


def search(page, table, words):
    page.value(f"document.querySelector('#{table} input').select()")
    page.call("Input.insertText", text=words)


def test_the_browser_notices_errors_and_requests(browser, tmp_path):
    (tmp_path / "bad.html").write_text("<img src='absent.png'><script>absent()</script>")
    browser.open(tmp_path / "bad.html")
    assert browser.seen("Runtime.exceptionThrown")
    assert len(browser.seen("Network.requestWillBeSent")) == 2


def test_names_stay_text(page):
    assert texts(page, "h1") == ["<i>A</i> & B"]
    assert {MARKUP, DOLLARS} < set(column(page, "samples", "Sample"))
    assert {DOLLARS, ODD_GENE} < set(texts(page, "svg text"))
    assert texts(page, "img, h1 i, td b, svg b") == []


def test_every_figure_is_drawn_and_nothing_is_wider_than_the_page(page, report):
    heights = page.value("[...document.querySelectorAll('figure svg')].map(svg => svg.getBoundingClientRect().height)")
    assert len(heights) == len(report.summary["figures"])
    assert min(heights) > 100
    assert page.value("document.documentElement.scrollWidth <= innerWidth")
    ids = page.value("[...document.querySelectorAll('[id]')].map(node => node.id)")
    assert len(ids) == len(set(ids))


def test_sorting_goes_by_number_over_all_rows(page, report):
    dmrs = Table(report.results / "dmrs.tsv").read()
    widths = sorted((dmrs["end"] - dmrs["start"]).tolist())
    for expected in (widths, widths[::-1]):
        click(page, "#dmr-table th", "Width (bp)")
        assert column(page, "dmr-table", "Width (bp)") == [f"{width:,}" for width in expected[:12]]
    click(page, "#dmr-table th", "Place")
    assert [int(place.split("-")[1]) for place in column(page, "dmr-table", "Place")] == dmrs["end"][:12].tolist()


def test_a_figure_can_be_saved(page):
    page.value("URL.createObjectURL = (blob) => (window.saved = blob); HTMLAnchorElement.prototype.click = () => {}")
    page.value("document.querySelector('#figure-overview .save').click()")
    text = page.call("Runtime.evaluate", expression="saved.text()", awaitPromise=True)["result"]["value"]
    assert "JSD" in ElementTree.fromstring(text).itertext()


def test_search_and_paging_reach_every_row(page, report):
    genes = Table(report.results / "genes.tsv").read()["gene"].tolist()
    click(page, "#gene-table .pager button", "Next")
    assert column(page, "gene-table", "Gene") == genes[12:24]
    search(page, "gene-table", ODD_GENE.upper())
    assert column(page, "gene-table", "Gene") == [ODD_GENE]
    search(page, "gene-table", "no such gene")
    assert texts(page, "#gene-table .pager span") == ["No row matches."]
