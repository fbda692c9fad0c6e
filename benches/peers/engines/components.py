"""The example functions as components. Those in Python and JavaScript are built as a user builds them."""

import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from engines.commands import output_of

EXAMPLES = Path(__file__).resolve().parents[3] / "examples/udf"
PROJECTS = {
    "python": ("python/functions.py", "python3 -m venv .venv && .venv/bin/pip install --requirement requirements.txt"),
    "js": ("javascript/functions.js", "npm install"),
}


@cache
def component(weir: Path, language: str, example: str, folder: Path) -> Path:
    """Builds it in `folder`, unless one is there that is newer than its source and than weir, which holds the SDK."""
    if language == "rust":
        return EXAMPLES / f"{example}.wasm"
    file, install = PROJECTS[language]
    source, built = EXAMPLES / file, folder / f"{language}.wasm"
    if built.exists() and built.stat().st_mtime > max(source.stat().st_mtime, weir.stat().st_mtime):
        return built
    print(f"building {built}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as project:
        output_of([weir, "udf", "new", project, "--lang", language], project)
        shutil.copy(source, project)
        output_of(["sh", "-c", install], project)
        output_of([weir, "udf", "build", project, "-o", built], project)
    return built
