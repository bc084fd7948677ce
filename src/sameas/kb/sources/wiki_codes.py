"""The Wikipedias that are not named after their language's code.

See https://meta.wikimedia.org/wiki/Special_language_codes and MediaWiki's `LanguageCode` class.
"""

_WIKI_OF_LANGUAGE = {
    "be-tarask": "be-x-old",
    "bho": "bh",
    "cbk": "cbk-zam",
    "egl": "eml",
    "gsw": "als",
    "jv-x-bms": "map-bms",
    "lzh": "zh-classical",
    "nan": "zh-min-nan",
    "nap-x-tara": "roa-tara",
    "nb": "no",
    "nrf": "nrm",
    "rup": "roa-rup",
    "sgs": "bat-smg",
    "vro": "fiu-vro",
    "yue": "zh-yue",
}
_OTHER_CODE = _WIKI_OF_LANGUAGE | {wiki: language for language, wiki in _WIKI_OF_LANGUAGE.items()}


def database_name(code: str) -> str:
    """The name, such as "dewiki", that dumps and sitelinks give to the Wikipedia of a language or subdomain."""
    code = code.lower().replace("_", "-")
    return f"{_WIKI_OF_LANGUAGE.get(code, code).replace('-', '_')}wiki"


def language_codes(code: str) -> list[str]:
    """The codes that Wikidata's labels in this language may have."""
    code = code.lower()
    return [code, _OTHER_CODE[code]] if code in _OTHER_CODE else [code]
