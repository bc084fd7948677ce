"""LaTeX markup as plain text. pylatexenc names the symbols; its parser is too slow to run on every field."""

import re
import unicodedata
from functools import cache
from itertools import accumulate

_ACCENTS = {
    **{"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", ".": "\u0307", '"': "\u0308"},
    **{"u": "\u0306", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323", "c": "\u0327", "k": "\u0328"},
    **{"b": "\u0331", "t": "\u0361"},
}
_SIGNS = {"{": "", "}": "", "$": "", "~": " ", "---": "—", "--": "–", "``": "“", "''": "”"}
_SYMBOLS = {
    **dict.fromkeys(["-", "/", "!", "@", "(", ")", "relax", "protect", "em", "it", "bf", "sc", "rm", "tt", "sf"], ""),
    **dict.fromkeys(["sl", "cal", "emph", "mbox", "hbox", "url", "ensuremath", "small", "textup", "mathrm"], ""),
    **dict.fromkeys(["\\", ",", ";", ":"], " "),
    **{"slash": "/", "textless": "<", "textgreater": ">", "textbar": "|", "textunderscore": "_"},
    **{"textasciitilde": "~", "textasciicircum": "^", "textbackslash": "\\", "textquotesingle": "'"},
    **{"textbraceleft": "{", "textbraceright": "}"},
}
_MARKUP = re.compile(
    r"""\\(?P<accent>[`'^~=."]|[urHvdckbt](?![A-Za-z]))[\s{]*(?P<letter>\\[ij](?![A-Za-z])\s*|\\[A-Za-z]+\s*|[^\W\d_])"""
    r"|\\noopsort\{[^{}]*\}"
    r"|\\(?P<word>[A-Za-z]+)(?P<space>\s*)(?P<argument>(?=\{[^}]))?"
    r"|\\(?P<sign>.)"
    r"|(?P<dollar>(?<!\S)\$(?=\d[^$]*$))"
    r"|[{}$~]|---?|``|''",
    re.DOTALL,
)


@cache
def _symbol(name: str) -> str | None:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    from pylatexenc.latex2text import get_default_latex_context_db

    spec = get_default_latex_context_db().get_macro_spec(name)
    text = spec and spec.simplify_repl
    return text if isinstance(text, str) and "%" not in text else None


def _replacement(found: re.Match[str]) -> str:
    if letter := found["letter"]:
        name = letter.strip("\\ \t\r\n")
        return ((_symbol(name) or name) if letter[0] == "\\" and name not in "ij" else name) + _ACCENTS[found["accent"]]
    if word := found["word"]:
        symbol = _symbol(word)
        if symbol is not None:
            return symbol
        # An unknown command is formatting if it has an argument, and otherwise likely to be a name, as \TeX is.
        return "" if found["argument"] is not None else word + found["space"]
    if sign := found["sign"]:
        return _SYMBOLS.get(sign, sign)
    return found["dollar"] or _SIGNS.get(found[0], "")


def plain_text(latex: str) -> str:
    text = _MARKUP.sub(_replacement, latex)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def plain_words(latex: str) -> str:
    return " ".join(plain_text(latex).split())


def split_outside_braces(latex: str, separator: str) -> list[str]:
    """The stripped pieces between matches of the pattern `separator`, leaving out those escaped by a backslash."""
    pieces, depth, start = [], 0, 0
    for found in re.finditer(rf"[{{}}]|\\[^{{}}]|({separator})", latex):
        depth += (found[0] == "{") - (found[0] == "}")
        if found[1] and not depth:
            pieces.append(latex[start : found.start()].strip())
            start = found.end()
    return list(filter(None, [*pieces, latex[start:].strip()]))


def is_balanced(latex: str) -> bool:
    """Whether the braces balance. Like BibTeX, this counts those after a backslash too."""
    depths = list(accumulate((1 if brace == "{" else -1 for brace in re.findall("[{}]", latex)), initial=0))
    return min(depths) == depths[-1] == 0


def balanced(latex: str) -> str:
    """If a value's braces do not balance, spell out its escaped ones, so that any program can read it."""
    return latex if is_balanced(latex) else re.sub(r"\\([{}])", lambda brace: as_latex(brace[1]), latex)


def as_latex(text: str) -> str:
    """Escape plain text for use as a BibTeX value."""
    words = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
    words |= {"{": "textbraceleft", "}": "textbraceright"}
    latex = re.sub(r"[\\~^{}&%$#_]", lambda s: f"{{\\{words[s[0]]}}}" if s[0] in words else f"\\{s[0]}", text)
    return re.sub(r"([-`'])(?=\1)", r"\1{}", latex)  # LaTeX reads -- as a dash, and `` and '' as quotes
