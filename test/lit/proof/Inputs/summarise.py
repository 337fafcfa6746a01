"""Prints each kernel of a JSON report on one line: sizes, conflicts and reasons."""

import json
import sys
from pathlib import Path

for kernel in json.loads(Path(sys.argv[1]).read_text())["kernels"]:
    name = kernel["name"].partition("(")[0]
    sizes = f"{name}: {kernel['bytes_before']} -> {kernel['bytes_after']}"
    conflicts = [conflict["message"] for conflict in kernel["conflicts"]]
    print(sizes, *conflicts, *(variable["reason"] for variable in kernel["variables"]), sep="; ")
