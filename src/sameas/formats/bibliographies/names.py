"""Names of authors, between the table's spelling and those of BibTeX and RIS.

The table has "Family, Given, Suffix", as RIS does, or "Given Family" if the file does.
BibTeX has "Family, Suffix, Given".
"""

import re
from collections.abc import Container

from sameas.formats.bibliographies.latex import as_latex, plain_words, split_outside_braces

_SUFFIX = re.compile(r"(?:[JS]n?r|II|III|IV|2nd|3rd|[4-9]th)\.?")
_INITIALS = re.compile(r"(.+?) ([A-Z]{1,4})(?: (\S+))?")


def _parts(name: str) -> list[str]:
    """The family name, then the given names and the suffix if there are any."""
    parts = [part.strip() for part in name.split(",")]
    if len(parts) == 3 and _SUFFIX.fullmatch(parts[1]) and not _SUFFIX.fullmatch(parts[2]):
        return [parts[0], parts[2], parts[1]]
    # In "De Luca, IV" the capitals are initials.
    if len(parts) == 2 and " " in parts[0] and _SUFFIX.fullmatch(parts[1]) and not parts[1].isupper():
        return _parts(" ".join(parts))
    if len(parts) > 1 or not name:
        return parts
    words = name.split()
    suffix = [words.pop()] if len(words) > 2 and _SUFFIX.fullmatch(words[-1]) else []
    # As in BibTeX, the family name starts at the first word in lower case, such as "van".
    start = next((place for place, word in enumerate(words) if word[0].islower()), len(words) - 1)
    return list(filter(None, [" ".join(words[start:]), " ".join(words[:start]), *suffix]))


def is_braced(latex: str) -> bool:
    """Whether BibTeX takes a name as one word, as it does an organisation's."""
    return latex.startswith("{") and latex.endswith("}") and len(split_outside_braces(latex, r"[\s,~]")) == 1


def from_bibtex(latex: str) -> str:
    if "=" in latex:  # biblatex's extended format: family=Gogh, given=Vincent, prefix=van
        pairs = (part.strip('"').partition("=") for part in split_outside_braces(latex, ","))
        named = {key.strip(): plain_words(value) for key, _, value in pairs}
        if "family" in named:
            family = f"{named.get('prefix', '')} {named['family']}".strip()
            return ", ".join(filter(None, [family, named.get("given"), named.get("suffix")]))
    if latex.count(",") > 1 and len(parts := split_outside_braces(latex, ",")) == 3:
        family, suffix, given = map(plain_words, parts)
        # Some programs write the suffix last, as in RIS.
        if " " not in suffix and (_SUFFIX.fullmatch(suffix) or not _SUFFIX.fullmatch(given)):
            return f"{family}, {given}, {suffix}"
    if latex.endswith("}") and "," not in latex:
        *words, family = map(plain_words, split_outside_braces(latex, r"\s"))
        if words and " " in family:  # without its braces, only a comma can show where the family name starts
            return f"{family}, {' '.join(words)}"
    return plain_words(latex)


def from_pubmed(name: str) -> str:
    """Put a comma before the suffix of a full name, such as "Chamberlain, John A Jr"."""
    start, _, last = name.rpartition(" ")
    return f"{start}, {last}" if ", " in start and not start.endswith(",") and _SUFFIX.fullmatch(last) else name


def from_pubmed_initials(name: str) -> str:
    """Put commas into a short name, such as "Chamberlain JA Jr"."""
    found = _INITIALS.fullmatch(name)
    return ", ".join(filter(None, [found[1], " ".join(found[2]), found[3]])) if found else name


def is_marked_whole(name: str) -> bool:
    """EndNote marks an organisation by a comma at its end, or by doubling the first comma in it."""
    return name.endswith(",") or ",," in name


def _is_whole(name: str, organisations: Container[str]) -> bool:
    """Whether a name must not be split: it is an organisation's, or cannot be one person's."""
    parts = _parts(name)
    return name in organisations or " and " in name.lower() or len(parts) > 3 or " " in "".join(parts[2:])


def for_bibtex(name: str, organisations: Container[str]) -> str:
    if _is_whole(name, organisations):
        return f"{{{as_latex(name)}}}"
    parts = _parts(name)
    return as_latex(f"{parts[0]}, {parts[2]}, {parts[1]}" if len(parts) == 3 else name)


def for_ris(name: str, organisations: Container[str]) -> str:
    if _is_whole(name, organisations):
        return name.replace(",", ",,", 1) if "," in name else f"{name},"
    return ", ".join(_parts(name))
