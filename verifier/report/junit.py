"""JUnit XML: a suite for each file, and a test for each rule and example."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from . import wording
from .items import Item, items, repository_path
from .record import Report, Status


def render(report: Report) -> str:
    everything = items(report)
    by_file: dict[str, list[Item]] = defaultdict(list)
    for item in everything:
        by_file[repository_path(item.file).as_posix()].append(item)
    root = Element("testsuites", _counts(everything), name="ruleproof")
    for file, listed in by_file.items():
        suite = SubElement(root, "testsuite", _counts(listed), name=file)
        for item in listed:
            name = item.id if item.record else f"{item.id} example on line {item.line}"
            test = SubElement(suite, "testcase", classname=file, name=name, file=file, line=str(item.line))
            if item.status is Status.FAILED:
                SubElement(test, "failure", type=item.outcome, message=item.title).text = item.body
            elif item.status is not Status.PASSED:
                SubElement(test, "skipped", message=item.title).text = item.body
    if stale := report.failing_entries:
        for name in ("tests", "failures"):
            root.set(name, str(int(root.attrib[name]) + 1))
        suite = SubElement(root, "testsuite", _counts([]), name="baseline", tests="1", failures="1")
        test = SubElement(suite, "testcase", classname="baseline", name="no entry is stale")
        SubElement(test, "failure", type="stale").text = "\n".join(map(wording.stale_text, stale))
    indent(root)
    return wording.printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}')


def _counts(listed: Sequence[Item]) -> dict[str, str]:
    statuses = Counter(item.status for item in listed)
    skipped = statuses[Status.WAIVED] + statuses[Status.BASELINE]
    counts = {"tests": len(listed), "failures": statuses[Status.FAILED], "errors": 0, "skipped": skipped}
    return {name: str(count) for name, count in counts.items()}
