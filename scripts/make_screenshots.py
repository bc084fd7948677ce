"""Take the pictures of the Link and Review views in docs/images, from the project's own examples.

python -m scripts.make_screenshots
"""

import io
from pathlib import Path

from PIL import Image

from benchmarks.server.serving import browser_page, server

ROOT = Path(__file__).parent.parent


def save(page, name: str) -> None:
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    height = page.evaluate("Math.ceil(document.body.getBoundingClientRect().height)")
    shot = page.screenshot(clip={"x": 0, "y": 0, "width": page.viewport_size["width"], "height": height})
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(
        ROOT / "docs" / "images" / name, optimize=True
    )


with server(str(ROOT / "examples" / "customers.csv")) as (address, _), browser_page(1200, 900) as page:
    page.goto(address)
    page.wait_for_selector(".weight")
    save(page, "review.png")
    page.get_by_role("link", name="Link").click()
    page.locator(".choice").first.click()
    page.wait_for_selector(".relation")
    save(page, "link.png")
