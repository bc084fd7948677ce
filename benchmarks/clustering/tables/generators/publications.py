"""Bibliographic records and citations."""

from random import Random

from .table import Generated, Style, build, draw_mode, families, some
from .words import Words, code, join, pick, skewed

JOURNALS = "Journal of {}|International Journal of {}|{} Letters|Transactions on {}|Annals of {}|{} Research|{} Review"
MEETINGS = "Proceedings of the Conference on {}|International Symposium on {}|Workshop on {}"
COLUMNS = "Editorial|Editor's Notes|Book Reviews|Letter to the Editor|Preface|Chair's Message|In This Issue"


def literature(words: Words, count: int):
    rng = words.rng
    venues = [
        pick(rng, rng.choice([JOURNALS, JOURNALS, MEETINGS])).format(words.phrase(1, 3, "science").title())
        for _ in range(rng.choice([5, 20, 20 + count // 10]))
    ]
    scholars = [(words.draw(pick(rng, "F|M")), words.draw("last")) for _ in range(10 + count * rng.choice([1, 3]) // 2)]
    span, editorials = rng.choice([4, 10, 35]), rng.choice([0, 0.02, 0.06])

    def printed(venue: str, year: int) -> dict:
        start = rng.randint(1, 1500)
        return {
            "venue": venue,
            "year": str(year),
            "volume": str(year - 1975 + len(venue)),
            "issue": str(rng.randint(1, 12)),
            "span": (start, start + rng.randint(1, 24)),
            "doi": f"10.{1000 + len(venue) * 7}/" + code(rng, f"j.{year}.##.####"),
            "publisher": ["Springer", "Elsevier", "IEEE Press", "Wiley", "MIT Press"][len(venue) % 5],
        }

    def new() -> dict:
        title = words.phrase(3, 9, "science").capitalize()
        title += ": " + words.phrase(2, 4, "science") if rng.random() < 0.25 else ""
        team = rng.sample(scholars, min(8, 1 + int(rng.expovariate(0.5))))
        if rng.random() < editorials:
            title, team = pick(rng, COLUMNS), [skewed(rng, scholars[:5])]
        return {"title": title, "team": team} | printed(skewed(rng, venues), 2022 - rng.randrange(span))

    def sibling(paper: dict) -> dict:
        way, title, year = rng.random(), paper["title"], int(paper["year"])
        if title in COLUMNS:
            return paper | printed(paper["venue"], year + rng.randint(1, 3))
        if way < 0.15:
            return paper | printed(rng.choice(venues), year + rng.randint(1, 2))
        if way < 0.3:
            pattern = pick(rng, "{}: Part II|Erratum to: {}|Comment on '{}'|{} (2nd edition)|{} revisited")
            return paper | printed(paper["venue"], year + rng.randint(0, 2)) | {"title": pattern.format(title)}
        kept = " ".join(title.lower().split()[-rng.randint(1, 4) :])
        team = list(dict.fromkeys(paper["team"][: rng.randint(1, 5)] + rng.sample(scholars, rng.randint(0, 1))))
        title = join(words.phrase(1, 4, "science"), pick(rng, "for|in|and|of"), kept).capitalize()
        return new() | {"title": title, "team": team}

    return families(rng, new, sibling)


def render(paper: dict, style: Style) -> dict:
    layout = style.pick("{f} {l}|{f} {l}|{i}. {l}|{l}, {i}.|{l} {i}|{l}, {f}|{i} {l}")
    team = [layout.format(f=first, l=last, i=first[0]) for first, last in paper["team"]]
    if style.slips(0.6):
        style.rng.shuffle(team)
    if len(team) > 2 and style.slips():
        team = [team[0] + " et al."]
    venue, form = paper["venue"], style.pick("full|full|clipped|initials")
    main = [word for word in venue.split() if word.lower() not in ("of", "on", "the", "in", "and", "for", "to")]
    if form == "clipped":
        venue = " ".join(word if len(word) < 6 else word[:4] + style.pick(".|") for word in main)
    elif form == "initials":
        venue = "".join(word[0] for word in main)
    start, end = paper["span"]
    title = paper["title"].split(":")[0] if style.slips(0.5) and len(paper["title"]) > 60 else paper["title"]
    cells = {
        "title": style.pick("{0}|{0}|{0}.|{1}").format(title, title.title()),
        "authors": style.pick(", |; | and ").join(team),
        "venue": venue,
        "year": str(int(paper["year"]) + style.slips(0.15)),
        "pages": style.pick("{0}-{1}|{0}-{1}|{0}--{1}|pp. {0}-{1}|{0}-{2}|{0}").format(start, end, str(end)[-2:]),
    }
    layout = style.pick(
        "{authors} ({year}). {title}. {venue}, {volume}({issue}), {pages}.|{authors}. {title}. In {venue}, {year}."
        '|{authors}, "{title}," {venue}, vol. {volume}, {pages}, {year}|{authors} {year} {title}'
        "|{authors}: {title}. {venue} {volume}, {publisher} ({year}) {pages}"
    )
    return cells | {"citation": layout.format_map(paper | cells)}


def exports(rng: Random, count: int) -> Generated:
    words = Words(rng, "en_US")
    fields = some(rng, title=1, authors=1, venue=0.9, year=1)
    fields += some(rng, volume=0.9, issue=0.7, pages=0.9, doi=0.45, publisher=0.2) if rng.random() < 0.55 else []
    mode = draw_mode(rng, sources=50, some=17, few=10, none=23)
    noise = rng.choice([0.01, 0.03, 0.08, 0.2])
    return build(words, count, fields, literature(words, count), render, mode=mode, noise=noise)


def citations(rng: Random, count: int) -> Generated:
    words = Words(rng, "en_US")
    fields = some(rng, title=1, authors=1, venue=1, year=1, volume=0.6, pages=0.8, publisher=0.5, issue=0.3)
    fields = ["citation"] if rng.random() < 0.35 else fields
    options = {"mode": draw_mode(rng, heavy=55, medium=20, some=12, none=13), "noise": rng.uniform(0.08, 0.35)}
    options |= {"vital": 2, "wobble": 0.9, "sparse": rng.random() < 0.4}
    return build(words, count, fields, literature(words, count // 5), render, **options)


def books(rng: Random, count: int) -> Generated:
    """A later edition is another book, and the first seldom says that it is the first."""
    words = Words(rng, "en_US")
    fields = some(rng, title=1, authors=1, year=1, edition=0.7, publisher=0.5)

    def new() -> dict:
        book = {"title": words.phrase(2, 6).title(), "authors": words.name(), "publisher": words.common("last")}
        return book | {"year": str(rng.randint(1950, 2010)), "number": 1}

    def sibling(book: dict) -> dict:
        if rng.random() < 0.3:
            return new() | {"authors": book["authors"]}
        return book | {"year": str(int(book["year"]) + rng.randint(3, 25)), "number": book["number"] % 4 + 1}

    def typed(book: dict, style: Style) -> dict:
        editions = style.pick(",2,3,4|,2nd,3rd,4th|,Second,Third,Fourth|1,2,3,4").split(",")
        return {"edition": editions[book["number"] - 1]}

    options = {"mode": draw_mode(rng, some=4, few=2, none=3, sources=2), "noise": rng.choice([0.02, 0.08, 0.2])}
    return build(words, count, fields, families(rng, new, sibling, rng.choice([0.1, 0.3, 0.5])), typed, **options)
