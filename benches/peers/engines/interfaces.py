"""weir through its other interfaces."""

import atexit
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from engines.commands import output_of
from engines.task import Task
from engines.weir import Weir

MOUNT = "bench"


class Shell(Weir):
    def execute(self, script: Path, task: Task) -> str:
        return output_of([self.binary, "shell"], stdin=script.read_text()).stderr


class OnServer(Weir):
    """The client is timed. Inputs and answers are under a mount, so none is sent."""

    def script(self, task: Task) -> str:
        # So the server starts before the clock does.
        server(self.binary, task.data.root)
        return super().script(task).replace(f"'{task.data.root}/", f"'{MOUNT}/")

    def execute(self, script: Path, task: Task) -> str:
        url, token = server(self.binary, task.data.root)
        return self.run(script, "--server", url, WEIR_TOKEN=token, NO_PROXY="127.0.0.1")


@cache
def server(weir: Path, mounted: Path) -> tuple[str, str]:
    """Starts a server that lasts as long as this process. Gives its URL, and the token of its tenant."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    tenant = ["--threads", str(os.cpu_count()), "--mount", f"{MOUNT}={mounted}"]
    token = output_of([weir, "tenant", "add", "bench", "--data", folder, *tenant]).stdout.strip()
    command: list[str | Path] = [weir, "serve", "--data", folder, "--listen", "127.0.0.1:0"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    atexit.register(process.wait)
    atexit.register(process.kill)
    greeting = next(iter(process.stderr or []), "").strip()
    if not greeting.startswith("listening on "):
        raise RuntimeError(f"the server did not start: {greeting}")
    return greeting.removeprefix("listening on "), token
