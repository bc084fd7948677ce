"""The server under 16 clients, beside the library on the same cores; then linking while a large table is clustered.

    python -m benchmarks.server.load

The texts are the news articles of AIDA test-b, without spans. The library runs in one process a core and hands nothing
back. The server shares those cores with its clients. Their rounds alternate, after one that warms both.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import http.client
import json
import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.clustering.people import people
from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.linking.trained_sets import LinkSet
from benchmarks.server.serving import server
from sameas import Linker
from sameas.runtime.parallel import thread_count

CLIENTS, PASSES_A_ROUND = 16, 4

linker: Linker


def start_library(kb: str | None) -> None:
    global linker
    linker = Linker(kb)


def link_directly(texts: list[str]) -> None:
    for text in texts:
        linker.link(text)


class Client(threading.local):
    """One kept-alive connection for each thread."""

    def __init__(self, address: str) -> None:
        self.address, self.connection = urlsplit(address).netloc, None
        self.headers = {"Authorization": f"Bearer {parse_qs(urlsplit(address).query)['token'][0]}"}

    def ask(self, path: str, body: bytes | None = None) -> tuple[int, bytes, float]:
        self.connection = self.connection or http.client.HTTPConnection(self.address)
        started = time.perf_counter()
        self.connection.request("GET" if body is None else "POST", path, body, self.headers)
        response = self.connection.getresponse()
        return response.status, response.read(), time.perf_counter() - started


def megabytes(pid: int) -> float:
    parent = psutil.Process(pid)
    return sum(process.memory_info().rss for process in (parent, *parent.children(recursive=True))) / 1e6


def clocks() -> np.ndarray:
    """Wall seconds, and the CPU seconds of this process and all below it. The second survives a busy machine."""
    everyone = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return np.array([time.perf_counter(), sum(sum(process.cpu_times()[:2]) for process in everyone)])


def percentiles(seconds: list[float]) -> list[str]:
    return [f"{1000 * value:.0f}" for value in np.percentile(seconds, [50, 99, 100])]


def under_load(address: str, pid: int, texts: list[str], kb: str | None, rounds: int) -> None:
    expected = list(Linker(kb).link_all(texts)) * PASSES_A_ROUND
    texts, cores = texts * PASSES_A_ROUND, thread_count(None)
    bodies = [json.dumps({"text": text}).encode() for text in texts]
    shares = [texts[start : start + 10] for start in range(0, len(texts), 10)]
    print_header(
        "round", "library, texts/s", "server, texts/s", "ratio", "by CPU", "errors", "unequal", "median ms", "server MB"
    )
    ratios = []
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), start_library, (kb,)) as library:
        for number in range(rounds + 1):
            started = clocks()
            list(library.map(link_directly, shares))
            direct, started = len(texts) / (clocks() - started), clocks()
            with ThreadPoolExecutor(CLIENTS) as clients:
                answers = list(clients.map(Client(address).ask, ["/api/link"] * len(bodies), bodies))
            served = len(texts) / (clocks() - started)
            errors = sum(status != 200 for status, _, _ in answers)
            unequal = sum(json.loads(body) != right for (_, body, _), right in zip(answers, expected, strict=True))
            latency = percentiles([seconds for _, _, seconds in answers])[0]
            speeds = f"{direct[0]:.0f}", f"{served[0]:.0f}", *(f"{ratio:.2f}" for ratio in served / direct)
            print_row(number or "warming", *speeds, errors, unequal, latency, f"{megabytes(pid):.0f}")
            ratios.append(served / direct)
    wall, cpu = np.median(ratios[1:], axis=0)
    print(f"\n{len(texts):,} requests a round on {cores} cores. Median ratio: {wall:.2f}, or {cpu:.2f} by CPU time.")


def while_clustering(address: str, texts: list[str], rows: int) -> None:
    stream = pa.BufferOutputStream()
    pq.write_table(people(rows)[0], stream)
    client, started = Client(address), time.perf_counter()
    review = json.loads(client.ask("/page/reviews?name=people.parquet", stream.getvalue().to_pybytes())[1])["id"]
    times: dict[str, list[float]] = {"/api/health": [], "/api/link": []}
    while (state := json.loads(client.ask(f"/page/reviews/{review}")[1])["state"]) == "running":
        text = texts[len(times["/api/link"]) % len(texts)]
        for path, body in zip(times, (None, json.dumps({"text": text}).encode()), strict=True):
            status, _, seconds = client.ask(path, body)
            assert status == 200
            times[path].append(seconds)
        time.sleep(0.05)
    print(f"\nWhile {rows:,} rows were clustered, which took {time.perf_counter() - started:.0f} s and ended {state}:")
    print_header("route", "requests", "median ms", "99th percentile", "slowest")
    for path, seconds in times.items():
        print_row(path, len(seconds), *percentiles(seconds))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--kb", help="by default, the built-in gazetteer")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--rows", type=int, default=50_000)
    options = parser.parse_args()
    texts = [document["text"] for document in LinkSet(options.data, "aida").test]
    print(f"{len(texts)} texts of {np.mean([len(text) for text in texts]):.0f} characters on average")
    with server(*(["--kb", options.kb] if options.kb else [])) as (address, pid):
        if options.rounds:
            under_load(address, pid, texts, options.kb, options.rounds)
        while_clustering(address, texts, options.rows)


if __name__ == "__main__":
    main()
