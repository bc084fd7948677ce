"""Generated requests, well formed and not, against the description that the server gives of itself."""

import os
import subprocess
import sys
import time

import pytest

from sameas import Clusterer
from sameas.server import app

pytest.importorskip("schemathesis")

EXAMPLES = os.environ.get("SAMEAS_API_EXAMPLES", "5")
SCHEMATHESIS = """
import schemathesis.cli
schemathesis.serializer.alias("application/x-turtle", "text/plain")
schemathesis.cli.schemathesis()
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_is_a_server_error(serving, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(app, "PUBLIC_ROUTERS", app.ROUTERS)  # the page's own routes are tried too
    Clusterer().run(examples / "customers.csv", state=tmp_path / "state")
    with serving(state=tmp_path / "state") as client:
        review = client.post("/page/reviews", content=(examples / "customers.csv").read_bytes()).json()["id"]
        while (status := client.get(f"/page/reviews/{review}").json())["state"] == "running":
            time.sleep(0.1)
        assert status["state"] == "ready"
        # The requests must reach a real review, so those that would close or occupy it go in a second pass.
        (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{review}"\n')
        disruptive = "^(upload|run_again|import_decisions|delete_review)$"
        for chosen in ("--exclude-operation-id-regex", "--include-operation-id-regex"):
            command = ["run", str(client.base_url.join("/openapi.json")), chosen, disruptive, "--checks", CHECKS]
            command += ["--max-examples", EXAMPLES, "--seed", "0", "--request-timeout", "120"]
            command += ["--header", f"Authorization: {client.headers['authorization']}"]
            command += ["--phases", "examples,fuzzing" if EXAMPLES == "5" else "examples,coverage,fuzzing"]
            ran = subprocess.run(
                [sys.executable, "-c", SCHEMATHESIS, *command],
                cwd=tmp_path,
                env=os.environ | {"NO_PROXY": "127.0.0.1", "PYTHONUTF8": "1"},
                capture_output=True,
                encoding="utf-8",
            )
            print(ran.stdout)
            assert ran.returncode == 0, ran.stderr
