"""Use the `sameas` on the PATH from a copy of examples/: both main jobs, then the named extra's feature."""

import csv
import json
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

TEXT, CAMBRIDGE = "Cambridge is an hour from London and Oxford", "2653941"
NO_SERVER = f"postgresql:///shop?host={Path.cwd()}"  # a folder with no socket in it
TRAINING = ["train", "link", "mercury/labelled.jsonl", "--kb", "mercury.kb", "--scorer", "boosted", "-o", "model"]


def sameas(*arguments, code=0):
    ran = subprocess.run(["sameas", *arguments], capture_output=True, encoding="utf-8", timeout=600)
    assert ran.returncode == code, ran.stderr
    return ran.stderr if code else ran.stdout


def check_links(output):
    assert json.loads(output)["mentions"][0]["entity"] == CAMBRIDGE, output


def check_clusters(*options):
    sameas("cluster", "customers.csv", "-o", "clustered.csv", *options)
    with Path("clustered.csv").open(encoding="utf-8") as file:
        cluster = {row["id"]: row["cluster"] for row in csv.DictReader(file)}
    assert cluster["c01"] == cluster["c03"] != cluster["c02"], cluster


def core():
    """Each missing extra is named."""
    sameas("kb", "build", "mercury/kb", "-o", "mercury.kb")
    for extra, arguments in {
        "boosted": TRAINING,
        "postgres": ["cluster", NO_SERVER],
        "rdf": ["kb", "build", "boats.ttl", "-o", "boats.kb"],
        "semantic": ["kb", "build", "mercury/kb", "--semantic", "-o", "semantic.kb"],
        "server": ["serve", "--port", "0", "--data", "reviews"],
        "spacy": ["link", "--text", TEXT, "--mentions", "spacy:pipeline"],
        "spark": ["cluster", "customers.csv", "--spark-master", "local[1]", "-o", "spark.csv"],
    }.items():
        assert f'"{extra}" extra' in (message := sameas(*arguments, code=2)), message


def boosted():
    sameas("kb", "build", "mercury/kb", "-o", "mercury.kb")
    sameas(*TRAINING)
    assert '"candidates"' in sameas("link", "mercury/labelled.jsonl", "--kb", "mercury.kb", "--model", "model")


def postgres():
    assert "the database says" in sameas("cluster", NO_SERVER, code=2)


def rdf():
    sameas("kb", "build", "boats.ttl", "-o", "boats.kb")
    assert "lock (waterway)" in sameas("kb", "lookup", "boats.kb", "lock")


def semantic():
    """It downloads the default encoder."""
    sameas("kb", "build", "mercury/kb", "--semantic", "-o", "mercury.kb")
    Path("liquid.jsonl").write_text(json.dumps({"text": "liquid silver", "mentions": [{"start": 0, "end": 13}]}))
    assert '"mercury-element"' in sameas("link", "liquid.jsonl", "--kb", "mercury.kb")


def server():
    command = ["sameas", "serve", "--port", "0", "--data", "reviews"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as serving:
        try:
            address = next(found[0] for line in serving.stderr if (found := re.search(r"http://127[\d.:]+", line)))
            fetch = build_opener(ProxyHandler({})).open
            assert b"<script" in fetch(address, timeout=120).read()
            asked = Request(
                f"{address}/api/link", json.dumps({"text": TEXT}).encode(), {"Content-Type": "application/json"}
            )
            check_links(fetch(asked, timeout=120).read())
        finally:
            serving.terminate()


def spacy():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sameas")
    assert nlp(TEXT).ents[0].kb_id_ == CAMBRIDGE


def spark():
    Path("clustered.csv").unlink()
    check_clusters("--spark-master", "local[1]")


if __name__ == "__main__":
    assert Path(str(files("sameas"))).is_relative_to(sys.prefix)
    check_links(sameas("link", "--text", TEXT))
    check_clusters()
    {use.__name__: use for use in (core, boosted, postgres, rdf, semantic, server, spacy, spark)}[sys.argv[1]]()
