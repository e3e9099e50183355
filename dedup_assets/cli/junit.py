"""Checks' results in the form that CI servers read."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dedup_assets.checks import CheckResult
from dedup_assets.cli.terminal import printable


def junit_xml(results: Sequence[CheckResult]) -> bytes:
    """Renders the results. A blocking check that fails is a failure; a warning passes, with output."""
    failures = sum(result.blocking and not result.passed for result in results)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="dedup-assets", tests=str(len(results)), failures=str(failures))
    for result in results:
        case = SubElement(suite, "testcase", classname="dedup-assets", name=result.name)
        # XML has no way to hold control characters.
        lines = [printable(line) for line in (result.message, *result.offenders)]
        if result.blocking and not result.passed:
            SubElement(case, "failure", message=lines[0]).text = "\n".join(lines[1:])
        elif not result.passed:
            SubElement(case, "system-out").text = "warning: " + "\n".join(lines)
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True)
