"""The styles and scripts that views share, and whole pages that need no other file."""

import re
from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path

from sameas.formats.storage.files import StrPath, atomic_output

STATIC = Path(__file__).with_name("static")


def static(*names: str) -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def as_text(value: object) -> str:
    return escape(str(value).encode(errors="replace").decode())


def fragment(body: str) -> str:
    """For a notebook: no script, and styles that reach nothing outside it."""
    # The two further classes keep MathJax from reading users' dollar signs as formulas.
    return f'<style>{static("base.css")}</style><div class="sameas tex2jax_ignore mathjax_ignore">{body}</div>'


def save_page(
    path: StrPath, title: str, body: str, styles: tuple[str, ...] = (), scripts: tuple[str, ...] = ()
) -> None:
    """`scripts` are modules, each after those that it imports. Nothing else may run or be fetched."""
    script = re.sub(r"(?m)^import .*\n", "", static(*scripts))
    allowed = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{allowed}'"
    page = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{as_text(title)}</title><style>{static("base.css", "page.css", *styles)}</style>
<body class="sameas"><main class="saved"><h1>{as_text(title)}</h1>{body}</main>
<script type="module">{script}</script></body></html>
"""
    with atomic_output(path) as stream:
        stream.write(page.encode())
