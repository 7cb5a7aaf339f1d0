import csv

import pytest

from tests.report.listening import LISTENER
from tests.support import DEMO, demo_names
from voiceclust import build
from voiceclust.report import write_report
from voiceclust.tabular.c45_run import run_c45


@pytest.fixture
def visit(browser, tmp_path):
    """Writes a model's page and opens it, after `script`. A console message, a dialog or a request fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True), []
    context.add_init_script(LISTENER)

    def opened(model, script="", **options):
        path = write_report(model, tmp_path / f"page-{len(context.pages)}.html", **options).path
        page = context.new_page()
        page.add_init_script(script)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on(
            "request",
            lambda request: (
                request.url.startswith((tmp_path.as_uri(), "blob:")) or faults.append(request.url)
            ),
        )
        page.goto(path.as_uri())
        page.wait_for_selector(".row")
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture(scope="session")
def halves_voice():
    """Leaves of a few own units each, so that lookups back up; and phones that have no units."""
    return build(DEMO, only=demo_names(1, 12), unit="half", partition=True, min_leaf=3, prune=0.2)


@pytest.fixture(scope="session")
def odd_labels():
    return ["<p:>", "</script>", '"><img src=x onerror=alert(1)>', "{{ 7 }}", "a\\N", "&amp;", "ʃː", "$x_$"]


@pytest.fixture(scope="session")
def odd_model(tmp_path_factory, odd_labels):
    """A C4.5 tree whose feature, values, classes and file name all look like markup."""
    folder = tmp_path_factory.mktemp("odd")
    with (folder / "odd.csv").open("w", newline="", encoding="utf-8") as stream:
        rows = [[label, f"is {label}"] for label in odd_labels for _ in range(4)]
        csv.writer(stream).writerows([["</style><b>", "class"], *rows])
    return run_c45(folder / "odd.csv", output=folder / "odd &lt; one.c45").path


@pytest.fixture(scope="session")
def chain(tmp_path_factory):
    """A wagon tree 5,000 questions deep."""
    path = tmp_path_factory.mktemp("chain") / "chain.tree"
    path.write_text("".join(f"((x < {n}) ((0 {n})) " for n in range(5000)) + "((0 -77))" + ")" * 5000)
    return path
