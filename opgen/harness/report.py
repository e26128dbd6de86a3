"""Test results as text, JSON and JUnit XML."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from opgen.harness.check import Failure, Result

_SHOWN_FAILURES = 3


@dataclass(frozen=True)
class Report:
    """`command` runs the same cases again."""

    target: str
    seed: int
    command: Sequence[str]
    results: Sequence[Result]

    @property
    def passed(self) -> int:
        return sum(result.passed for result in self.results)

    @property
    def failed(self) -> int:
        return sum(len(result.failures) for result in self.results)

    @property
    def ok(self) -> bool:
        return self.passed > 0 and self.failed == 0

    def text(self) -> str:
        lines = []
        for result in self.results:
            total = result.passed + len(result.failures)
            verdict = "FAIL" if result.failures else "ok"
            lines.append(f"{verdict:4}  {result.function.symbol}  {result.passed}/{total}")
            lines += map(self._explain, result.failures[:_SHOWN_FAILURES])
        lines.append(f"{self.target}: {self.passed} passed, {self.failed} failed")
        return "\n".join(lines)

    def json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "target": self.target,
            "seed": self.seed,
            "passed": self.passed,
            "failed": self.failed,
            "functions": [
                {
                    "name": result.function.symbol,
                    "passed": result.passed,
                    "failures": list(map(self._details, result.failures)),
                }
                for result in self.results
            ],
        }

    def junit(self) -> bytes:
        failed = sum(bool(result.failures) for result in self.results)
        counts = {"tests": str(len(self.results)), "failures": str(failed)}
        root = ElementTree.Element("testsuites", counts)
        suite = ElementTree.SubElement(root, "testsuite", counts, name=f"opgen.{self.target}")
        for result in self.results:
            names = {"classname": result.function.operator.name, "name": result.function.symbol}
            case = ElementTree.SubElement(suite, "testcase", names, time=f"{result.seconds:.3f}")
            if result.failures:
                failure = ElementTree.SubElement(
                    case, "failure", message=result.failures[0].problem
                )
                failure.text = "\n".join(map(self._explain, result.failures[:_SHOWN_FAILURES]))
        ElementTree.indent(root)
        return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))

    def _details(self, failure: Failure) -> dict[str, Any]:
        case = failure.case
        selection = ["--only", case.function.symbol, "--case", str(case.number)]
        return {
            "case": case.number,
            "rule": case.rule,
            "problem": failure.problem,
            "parameters": case.params | dict(case.scalars) | {"parts": case.parts},
            "repeat": shlex.join([*self.command, *selection]),
        }

    def _explain(self, failure: Failure) -> str:
        details = self._details(failure)
        parameters = " ".join(f"{name}={value}" for name, value in details["parameters"].items())
        return (
            f"      case {details['case']} ({details['rule']}): {details['problem']}\n"
            f"        {parameters}\n"
            f"        repeat: {details['repeat']}"
        )
