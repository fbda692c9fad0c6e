"""Runs other programs."""

import os
import subprocess
from pathlib import Path


def output_of(
    command: list[str | Path],
    folder: str | Path | None = None,
    stdin: str = "",
    variables: dict[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """What the command prints, if it succeeds."""
    environment = os.environ | variables if variables else None
    outcome = subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, text=True, check=False
    )
    if outcome.returncode:
        raise RuntimeError(outcome.stderr.strip() or f"{command[0]} ended with status {outcome.returncode}")
    return outcome
