"""Has schemathesis make requests from a test server's own /openapi.json, and fails on a server error or a reply that
the description does not allow.

usage: run.py WEIR [SEED]
"""

import json
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "ignored_auth",
]
SCRIPT = "Select 1 as n, 'a' as text, array(1.5) as nested, 1 / 0 as none; 1 + 1"


@contextmanager
def server(weir, data):
    """Gives its URL."""
    command = [weir, "serve", "--data", data, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr:
                if listening := re.search(r"listening on (\S+)", line):
                    break
                print(line, end="", file=sys.stderr)
            else:
                sys.exit("the server did not start")
            yield listening[1]
        finally:
            process.kill()


def finished_job(url, token):
    def call(route, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with urlopen(Request(f"{url}/v1/{route}", body and json.dumps(body).encode(), headers)) as reply:
            return json.load(reply)

    job = call("jobs", {"script": SCRIPT})
    while job["state"] in ("queued", "running"):
        job = call(f"jobs/{job['id']}?wait=30")
    assert job["state"] == "succeeded", job
    return job["id"]


def main(weir, seed="1"):
    with tempfile.TemporaryDirectory() as folder:
        data, config = Path(folder, "data"), Path(folder, "schemathesis.toml")
        added = subprocess.check_output([weir, "tenant", "add", "fuzz", "--data", data], text=True)
        token = added.splitlines()[-1]
        with server(weir, data) as url:

            def fuzz(settings, *options):
                config.write_text(settings)
                command = [sys.executable, "-m", "schemathesis.cli", "--config-file", config, "run"]
                command += [f"{url}/openapi.json", "--header", f"Authorization: Bearer {token}", "--seed", seed]
                command += ["--checks", ",".join(CHECKS), "--max-examples", "100", "--generation-database", "none"]
                return subprocess.call([*command, *options], cwd=folder)

            # Made-up ids find nothing, so the routes of a job are also given one that has results.
            real_job = f'[parameters]\n"path.id" = "{finished_job(url, token)}"\n"path.n" = 1\n'
            reading = ["--include-path-regex", "{id}", "--exclude-method", "DELETE", "--phases", "coverage,fuzzing"]
            return fuzz(real_job, *reading) or fuzz("")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
