import json
import shutil

import pytest

from tests.support.files import tvm_visitor
from tests.support.project import HOSTILE, HOSTILE_FILE


@pytest.fixture(scope="module")
def browser(toolchain):
    from playwright.sync_api import sync_playwright

    chromium = toolchain(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, project):
    """Opens a report offline, and checks that it loads nothing else and raises no error."""
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    file = project.root / "report.html"

    def show(*arguments):
        project.run(*arguments, "--report", f"html={file}", status=1)
        page.goto(file.as_uri())
        page.wait_for_selector(".body")
        return page

    yield show
    page.close()
    assert (requests, errors) == ([file.as_uri()], [])


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_a_counterexample_is_a_tree_and_users_text_stays_text(mixed, show):
    page = show("verify")
    assert texts(page, "#result") == ["1 failure"]
    assert HOSTILE in texts(page, "pre")[0]
    assert texts(page, "#picture > button") == [HOSTILE_FILE, "a.rules"]
    assert page.locator("img, a, i").count() == 0
    assert page.locator("script").count() == 2

    found = mixed.report(status=1)["rules"][0]["counterexample"]
    lanes = page.locator("figure").first.locator(".tree > li > .node span")
    assert lanes.all_text_contents() == list(map(str, found["lhs"]))
    marked = [lane.get_attribute("class") == "differs" for lane in lanes.all()]
    assert marked == [left != right for left, right in zip(found["lhs"], found["rhs"], strict=True)]
    labels = page.eval_on_selector_all("figure:first-child .node", "all => all.map(n => n.firstChild.data)")
    assert labels == ["min(_, _)", "ramp(_, _, 4)", "x", "1", "broadcast(_, 4)", "_ + _", "x", "1"]

    page.select_option("#status", "waived")
    assert texts(page, ".item .remark") == [f"waived: {HOSTILE}"]


@pytest.mark.slow
def test_findings_are_filtered_by_kind_cause_and_type(project, show):
    rules = [
        "rule wraps; for T in int, u8, u16; var x: T; x < x + 1 => true",
        "rule halve; for T in int, u8; var x: T; truncdiv(x, 2) => floordiv(x, 2)",
        "rule right; var x: u8; x + 0 => x",
    ]
    project.write("a.rules", "\n".join(rules).replace("; ", "\n  "))
    by_hand = "if ((x - y).Match(ret)) return x.Eval();"
    page = show("verify", "a.rules", tvm_visitor(project.root, "Sub", by_hand), "--types", "int,u8,u16")
    names = ".item > summary > span:first-of-type"
    assert texts(page, names)[:3] == ["a.rules:5", "a.rules:1", "rewrite_simplify.cc:6"]
    page.select_option("#cause", label="wrapping at narrow or unsigned types (1)")
    assert (texts(page, names), texts(page, ".item .cause")) == (
        ["a.rules:1"],
        ["wrapping at narrow or unsigned types"],
    )
    page.select_option("#cause", "")
    page.select_option("#type", "u16")
    assert texts(page, names) == ["a.rules:1", "rewrite_simplify.cc:6"]
    page.select_option("#kind", "code")
    assert texts(page, names) == ["rewrite_simplify.cc:6"]
    page.select_option("#type", "int")
    assert texts(page, names) == []


def test_wide_integers_keep_their_digits(project, show):
    project.write("a.rules", "rule top\n  var x: u64\n  x < x + 1 => true")
    assert str(2**64 - 1) in texts(show("verify", "a.rules"), ".value")


@pytest.mark.slow
def test_3000_rules_are_drawn_a_page_at_a_time_and_can_be_searched(mixed, show):
    report = mixed.report(status=1)
    report["rules"] = [
        rule | {"id": f"{rule['id']}_{n}_", "file": f"{n % 10}.rules"}
        for n in range(750)
        for rule in report["rules"]
    ]
    report["examples"] = []
    report["summary"]["verdicts"] |= {"proved": 750, "refuted": 2250}
    mixed.write("big.json", json.dumps(report))
    page = show("merge", "big.json")
    assert texts(page, "#count") == ["3000 of 3000"]
    assert page.locator("*").count() < 2000
    page.click("#more")
    assert page.locator(".item").count() == 200
    page.fill("#search", "TRUNCDIV _749_")
    assert texts(page, ".item b:not(.outcome)") == ["halve_749_"]
    page.fill("#search", "")
    page.click("#outcomes [data-outcome=proved]")
    assert texts(page, "#count") == ["750 of 3000"]
    page.click("[title='3.rules: 225 refuted']")
    assert texts(page, "#count") == ["225 of 3000"]
