"""How long each key takes in the Review view, in headless Chromium, on a table of generated people.

    python -m benchmarks.server.review

A time runs from the key to the frame that shows its outcome and the evidence. For a decision, that includes saving it.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.clustering.people import people
from benchmarks.common import print_header, print_row
from benchmarks.server.serving import browser_page, server
from sameas.formats.tables.io import write_table

ROUNDS = 25
PRESS = """async (key) => {
  const started = performance.now();
  await new Promise((resolve) => {
    const watcher = new MutationObserver(() => (watcher.disconnect(), requestAnimationFrame(resolve)));
    watcher.observe(document.querySelector(".evidence"), { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });
  return performance.now() - started;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder, server() as (address, _), browser_page(1280, 800) as page:
        write_table(people(rows)[0], table := Path(folder) / "people.csv")
        page.goto(f"{address}#review")
        started = time.perf_counter()
        page.set_input_files("input[type=file]", table)
        page.wait_for_selector(".weight")
        print(f"{rows:,} rows: {time.perf_counter() - started:.1f} s from the upload to the first cluster")

        times = defaultdict(list)
        for _ in range(ROUNDS):
            for action, key in [("next", "j"), ("split", "s"), ("merge", "m"), ("confirm", "c"), ("undo", "u")]:
                if key not in "sm" or page.is_enabled(f".actions [aria-keyshortcuts={key.upper()}]"):
                    times[action].append(page.evaluate(PRESS, key))
        print_header("action", "times", "median ms", "slowest")
        for action, taken in times.items():
            print_row(action, len(taken), f"{np.median(taken):.0f}", f"{max(taken):.0f}")
        print(f"\nElements in the page: {page.evaluate('document.querySelectorAll(`*`).length'):,}")


if __name__ == "__main__":
    main()
