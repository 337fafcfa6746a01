"""apply_fix.py SARIF: applies the fix of the only result in the SARIF log."""

import json
import sys
from pathlib import Path
from urllib.parse import unquote

(result,) = json.loads(Path(sys.argv[1]).read_text())["runs"][0]["results"]
(change,) = result["fixes"][0]["artifactChanges"]
(replacement,) = change["replacements"]
region = replacement["deletedRegion"]
source_path = Path(unquote(change["artifactLocation"]["uri"]))
lines = source_path.read_text().splitlines(keepends=True)
line = lines[region["startLine"] - 1]
prefix, suffix = line[: region["startColumn"] - 1], line[region["endColumn"] - 1 :]
lines[region["startLine"] - 1] = prefix + replacement["insertedContent"]["text"] + suffix
source_path.write_text("".join(lines))
