"""The example functions as components. Those in Python and JavaScript are built as a user builds them."""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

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
        run([weir, "udf", "new", project, "--lang", language], project)
        shutil.copy(source, project)
        run(["sh", "-c", install], project)
        run([weir, "udf", "build", project, "-o", built], project)
    return built


def run(command: list[str | Path], folder: str) -> None:
    outcome = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if outcome.returncode:
        raise RuntimeError(f"cannot build the functions: {outcome.stderr.strip()}")
