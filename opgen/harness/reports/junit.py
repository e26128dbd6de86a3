"""JUnit XML. It has no times, so that the same findings give the same bytes."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


class Remark(NamedTuple):
    """Why a test did not pass. `tag` is failure, error or skipped."""

    tag: str
    message: str
    text: str | None = None


# By the names of a suite and of a test.
Suites = dict[str, dict[str, Remark | None]]


def encode_junit(name: str, suites: Suites, notes: Sequence[str]) -> bytes:
    root = ElementTree.Element("testsuites", name=name)
    for title, tests in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", name=title)
        for test, remark in tests.items():
            case = ElementTree.SubElement(suite, "testcase", classname=title, name=test)
            if remark:
                ElementTree.SubElement(case, remark.tag, message=remark.message).text = remark.text
    if notes and len(root):
        ElementTree.SubElement(root[0], "system-out").text = "\n".join(notes)
    for group in (root, *root):
        for key, tag in _COUNTS.items():
            group.set(key, str(len(group.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
