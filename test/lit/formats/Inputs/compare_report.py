"""compare_report.py EXPECTED ACTUAL: checks that ACTUAL has every value of the report EXPECTED.

ACTUAL may have additional keys, and additional notes after the expected ones. For paths and free
text, only the type is compared.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

TYPE_ONLY_KEYS = {"file", "message", "reason", "unknown"}


def find_differences(expected: object, actual: object, path: str) -> Iterator[str]:
    """Yields a message for each value of expected that is missing or different in actual."""
    if path.endswith(".notes") and isinstance(expected, list) and isinstance(actual, list):
        actual = actual[: len(expected)]
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key not in actual:
                yield f"{path}.{key}: missing"
            elif key not in TYPE_ONLY_KEYS or type(value) is not type(actual[key]):
                yield from find_differences(value, actual[key], f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, value in enumerate(expected):
            yield from find_differences(value, actual[index], f"{path}[{index}]")
    elif type(expected) is not type(actual) or expected != actual:
        yield f"{path}: expected {expected!r}, got {actual!r}"


if __name__ == "__main__":
    expected_report, actual_report = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
    sys.exit("\n".join(find_differences(expected_report, actual_report, "report")) or None)
