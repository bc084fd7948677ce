"""Songs, albums, and films mixed with episodes and people."""

from random import Random

from .table import Generated, Style, build, draw_mode, families, some
from .words import Words, code, draw_locale, join, pick, skewed

GENRES = "Rock|Pop|Jazz|Hip-Hop|Classical|Country|Electronic|Folk|Blues|Soundtrack"


def work_title(words: Words) -> str:
    article = pick(words.rng, "||||The ") if words.locale[:2] == "en" else ""
    return article + words.phrase(words.rng.choice([1, 2, 2]), 4).title()


def releases(words: Words, count: int):
    """A function that invents an album, by one of a limited number of artists."""
    rng = words.rng
    artists = [rng.choice([words.name(), "The " + words.rare("word").title() + "s"]) for _ in range(5 + count // 4)]

    def new() -> dict:
        return {
            "artist": skewed(rng, artists) if rng.random() < 0.4 else rng.choice(artists),
            "album": work_title(words),
            "year": str(2023 - int(rng.expovariate(0.07))),
            "genre": pick(rng, GENRES),
            "language": skewed(rng, ["English", "German", "French", "Spanish"]),
            "label": words.common("last") + " Records",
        }

    return new


def songs(rng: Random, count: int) -> Generated:
    words = Words(rng, draw_locale(rng, 0.6))
    album = releases(words, count)

    def new() -> dict:
        return album() | {"title": work_title(words), "seconds": rng.randint(95, 420), "track": str(rng.randint(1, 12))}

    def sibling(song: dict) -> dict:
        other = song | {"title": work_title(words), "seconds": rng.randint(95, 420), "track": str(rng.randint(1, 20))}
        if rng.random() < 0.08:
            return other | {"title": song["title"] + pick(rng, " (Live)| (Remix)| Part II| (Reprise)")}
        return other | album() | {"title": song["title"]} if rng.random() < 0.05 else other

    def render(song: dict, style: Style) -> dict:
        layout = style.pick("{title}|{title}|{title}|{artist} - {title}|{title} - {album}|{track:0>3}-{title}")
        seconds = song["seconds"] + (rng.randint(-2, 2) if style.slips(3) else 0)
        length = style.pick("{0}:{1:02}|{0}:{1:02}|{2}|{2}000|{0}m {1}sec|{3:.3f}")
        return {
            "title": layout.format_map(song) + (pick(rng, " [Explicit]| (Album Version)") if style.slips(0.5) else ""),
            "artist": "" if "artist" in layout else song["artist"],
            "album": song["album"] + (pick(rng, " (Deluxe)| ({year})").format_map(song) if style.slips() else ""),
            "length": length.format(*divmod(seconds, 60), seconds, seconds / 60),
            "year": style.pick("{0}|{0}|{0}|'{1}").format(song["year"], song["year"][2:]),
        }

    fields = some(rng, title=1, artist=1, album=0.85, length=0.8, year=0.7, track=0.5, genre=0.35, language=0.25)
    tracks = families(rng, new, sibling, rng.choice([0.05, 0.3, 0.7, 0.9]))
    mode = draw_mode(rng, sources=45, some=18, few=12, none=25)
    return build(words, count, fields, tracks, render, mode=mode, identity="title artist")


def albums(rng: Random, count: int) -> Generated:
    words = Words(rng, draw_locale(rng, 0.6))
    album, listing = releases(words, count), pick(rng, "none|column|column|columns")
    slots = [f"track_{number:02}" for number in range(1, rng.randint(5, 12))] if listing == "columns" else []

    def new() -> dict:
        length = 0 if listing == "none" else rng.randint(4, 12)
        return album() | {"songs": [words.phrase(1, 3).title() for _ in range(length)]}

    def sibling(record: dict) -> dict:
        title = record["album"] + pick(rng, " Volume 2| II| (Disc 2)") if rng.random() < 0.4 else work_title(words)
        title = "Greatest Hits" if rng.random() < 0.1 else title
        return new() | {"artist": record["artist"], "genre": record["genre"], "album": title}

    def render(record: dict, style: Style) -> dict:
        cells = {"tracks": style.pick("; |, | / ").join(record["songs"])}
        cells["genre"] = pick(rng, GENRES) if style.slips(2) else record["genre"]
        return cells | dict(zip(slots, record["songs"], strict=False))

    fields = some(rng, album=1, artist=1, year=0.8, genre=0.7, label=0.3, tracks=listing == "column") + slots
    return build(words, count, fields, families(rng, new, sibling), render, vital=2, identity="album artist")


def screen(rng: Random, count: int) -> Generated:
    words = Words(rng, draw_locale(rng, 0.7))
    kinds = pick(rng, "film|film|film episode person|episode person person")
    crew = [words.name() for _ in range(10 + count)]

    def new(kind: str = "") -> dict:
        kind, year = kind or rng.choice(kinds.split()), 2023 - int(rng.expovariate(0.06))
        if kind == "person":
            return {"category": kind, "name": words.name(), "birth_year": str(year - 25), "job": words.common("job")}
        work = {"category": kind, "title": work_title(words), "year": str(year), "length": str(rng.randint(22, 160))}
        work |= {"director": rng.choice(crew), "stars": rng.sample(crew, 4), "genre": pick(rng, "Drama|Comedy|Crime")}
        if kind == "episode":
            work |= {"show": work_title(words), "season": code(rng, "#"), "episode": str(rng.randint(1, 22))}
        return work

    def sibling(item: dict) -> dict:
        other = new(item["category"])
        if item["category"] == "episode":
            return other | {key: item[key] for key in ("show", "season", "year", "length", "stars", "genre")}
        if item["category"] == "film" and rng.random() < 0.7:
            sequel = item["title"] + pick(rng, " 2| II| 3| Returns|: " + words.phrase(1, 2).title())
            return item | {"title": sequel, "year": str(int(item["year"]) + 2), "length": other["length"]}
        return other | {"title": item["title"]} if "title" in item else other

    def render(item: dict, style: Style) -> dict:
        if item["category"] == "person":
            return {"title": item["name"]}
        return {
            "title": style.pick("{title}|{title}|{title}|{title} ({year})").format_map(item),
            "cast": ", ".join(item["stars"][: int(style.pick("2|3|4"))]),
            "length": join(str(int(item["length"]) + style.slips(2)), style.pick("||min")),
        }

    fields = some(rng, title=1, year=1, director=0.7, cast=0.5, length=0.6, genre=0.5)
    if kinds != "film":
        fields += some(rng, show=0.7, season=1, episode=1, birth_year=0.8, job=0.5, category=0.4)
    mode = draw_mode(rng, sources=50, some=15, few=10, none=25)
    return build(words, count, fields, families(rng, new, sibling), render, mode=mode, sparse=kinds != "film")
