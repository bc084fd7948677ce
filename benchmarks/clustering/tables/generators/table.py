"""Turns invented entities into a table: cluster sizes, sources, damage, gaps and irrelevant columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from random import Random

from .headers import KINDS, draw_headers
from .noise import abbreviate, slip
from .words import UNSPACED, Words, code, join, pick, plain, skewed, split

MODES = {"none": 25, "few": 17, "some": 25, "sources": 20, "medium": 6, "heavy": 7}
DATES = "%Y-%m-%d|%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%Y%m%d|%d.%m.%Y|%d %b %Y"
PHONES = "{}{}{}|{}-{}-{}|({}) {}-{}|0{} {}{}|+1 {} {} {}|{}.{}.{}"
NOTES = "call back|VIP|see file|imported|do not contact|checked|needs review|added from web form|n/a"
SOURCES = ["crm|billing|web|legacy|events|import", "A|B|C|D|E|F", "1|2|3|4|5|6", "main|old|east|west|partner|extra"]
EPOCH = date(2024, 1, 1).toordinal()


@dataclass(frozen=True)
class Generated:
    columns: dict[str, list[str]]  # header -> cells as text, "" for missing
    gold: list[int]  # rows with one number are one entity
    entity: str | None = None  # set only if the user would have to ask for this grouping
    source: str | None = None  # header of a column whose every value is a duplicate-free source


class Style:
    """The habits of one source. A source keeps to them except for a share `wobble` of its choices."""

    def __init__(self, rng: Random, noise: float = 0.0, wobble: float = 0.0):
        self.rng, self.noise, self.wobble = rng, noise, wobble
        self.habits: dict[str, str] = {}

    def pick(self, options: str) -> str:
        if self.wobble and self.rng.random() < self.wobble:
            return pick(self.rng, options)
        if options not in self.habits:
            self.habits[options] = pick(self.rng, options)
        return self.habits[options]

    def slips(self, weight: float = 1.0) -> bool:
        return self.rng.random() < self.noise * weight

    def date(self, ordinal: int) -> str:
        day = date.fromordinal(ordinal)
        if self.slips(0.25):
            day = date(day.year, day.day, day.month) if day.day <= 12 else date(day.year, 1, 1)
        return day.strftime(self.pick(DATES))

    def phone(self, digits: str) -> str:
        return self.pick(PHONES).format(digits[:3], digits[3:6], digits[6:])

    def money(self, amount: float) -> str:
        return self.pick("{:.2f}|{:.2f}|{:.2f}|${:,.2f}|{:.0f}.99|{:.2f} EUR").format(amount)

    def address(self, place: dict, locale: str) -> dict:
        street = abbreviate(place["street"]) if self.pick("long|long|short") == "short" else place["street"]
        line = join(place["number"], street) if locale[:2] in ("en", "fr") else join(street, place["number"])
        digits = self.pick("4|5|6")
        return {
            "street": street,
            "address": join(line, place["flat"] if self.pick("flat|apart") == "flat" else ""),
            "full_address": join(line, place["flat"], place["city"], place["postcode"], by=self.pick(", |, | ")),
            "phone": self.phone(place["phone"]),
            "lat": f"{place['lat']:.{digits}f}",
            "lon": f"{place['lon']:.{digits}f}",
        }


def some(rng: Random, **chances: float) -> list[str]:
    """Each field with its chance, scaled for the table so that narrow and wide tables both occur."""
    width = rng.choice([0.4, 0.8, 1, 1, 1.3, 1.8])
    return [field for field, chance in chances.items() if chance >= 1 or rng.random() < chance * width]


def address_fields(rng: Random) -> list[str]:
    if rng.random() < 0.2:
        return ["full_address"]
    line = pick(rng, "address|address|address|number street|number street flat").split()
    return line + some(rng, city=0.9, region=0.45, postcode=0.8, country=0.12)


def draw_mode(rng: Random, **weights: float) -> str:
    weights = weights or MODES
    return rng.choices(list(weights), list(weights.values()))[0]


def families(rng: Random, new: Callable[[], dict], sibling: Callable[[dict], dict], alike=None) -> Iterator[dict]:
    """Endless entities, a share `alike` of them made by swapping values of an earlier one."""
    alike = rng.choice([0, 0.05, 0.15, 0.3, 0.5, 0.7]) if alike is None else alike
    while True:
        family = [new()]
        while rng.random() < alike and len(family) < 25:
            family.append(sibling(rng.choice(family)))
        yield from family


def draw_sources(rng: Random, mode: str, rows: int, count: int) -> Iterator[list[int]]:
    """For each entity, the source of each of its rows."""
    rate = rng.uniform(0.01, 0.05) if mode == "few" else rng.uniform(0.1, 0.4)
    overlap = rng.choice([0.05, 0.15, 0.3, 0.5, 0.8, 0.97])
    shares = [rng.uniform(0.15, 1) for _ in range(count)]
    largest = max(3, min(rng.choice([12, 20, 40, 100, 300]), rows // 4))
    skew = rng.choice([0.5, 1, 2, 3])
    while True:
        size = 1
        if mode == "sources":
            if rng.random() < overlap:
                size = rng.randint(2, count)
            yield rng.sample(range(count), size) if size > 1 else rng.choices(range(count), shares)
            continue
        if mode == "heavy":
            size = round(largest ** (rng.random() ** skew))
        elif mode == "large":
            size = rng.randint(min(5, largest - 1), min(20, largest))
        elif mode == "medium":
            size = rng.randint(1, min(7, largest))
        elif mode != "none" and rng.random() < rate:
            size = 2 + int(rng.expovariate(1.6))
        yield rng.choices(range(count), shares, k=size)


class Damage:
    """How often each column of one table is mistyped, wrong or empty."""

    def __init__(self, rng: Random, fields: list[str], vital: list[str], noise: float, sources: int, sparse: bool):
        self.rng, self.vital, self.messiness = rng, vital, 1 if sparse or sources > 2 else min(4 * noise, 1)
        self.rates = {field: min(0.7, noise * rng.choice([0.2, 0.6, 1, 1, 1.6])) for field in fields}
        self.wrong = rng.choice([0, 0.05, 0.15, 0.3]) if noise >= 0.25 else 0
        # In files that were scraped or merged, some columns are simply unreliable.
        share = rng.choice([0, 0, 0, 0.3, 0.6]) if len(fields) > len(vital) + 1 else 0
        self.unreliable = {
            field: rng.uniform(0.05, 0.5) for field in fields if field not in vital and rng.random() < share
        }
        self.misplaced = rng.choice([0, 0, 0, 0.15, 0.6]) * noise
        levels = rng.choice([[0], [0, 0, 0.02, 0.1], [0, 0, 0.05, 0.2, 0.5, 0.9], [0.1, 0.2, 0.4]])
        gaps = {field: rng.choice([0.05, 0.3, 0.6, 0.9] if sparse else levels) for field in fields}
        gaps |= dict.fromkeys(vital, noise / 8 if len(vital) > 1 and len(fields) > 4 else 0)
        absent = 0 if sources == 1 else 0.3 if sparse else rng.choice([0, 0, 0.15])
        self.gaps = [
            {field: 1 if field not in vital and rng.random() < absent else gap for field, gap in gaps.items()}
            for _ in range(sources)
        ]

    def spoil(self, row: dict, scale: float, earlier: list[dict]) -> dict:
        rng, row = self.rng, dict(row)
        # One wholly wrong cell at most, so that the row can still be recognised.
        may_be_wrong = len(row) > 5 and bool(earlier)
        for field, rate in self.rates.items():
            if row[field] and rng.random() < rate * scale:
                if may_be_wrong and rng.random() < self.wrong:
                    may_be_wrong = False
                    row[field] = rng.choice(earlier)[field]
                    continue
                for _ in range(1 + (rng.random() < rate / 2)):
                    row[field] = slip(rng, row[field], KINDS.get(field, "text"))
        for field, rate in self.unreliable.items():
            if earlier and rng.random() < rate * self.messiness:
                row[field] = rng.choice(earlier)[field]
        if len(row) > 2 and rng.random() < self.misplaced * scale:
            one, other = list(row)[0], rng.choice(list(row)[1:])
            if "first" in row and "last" in row:
                row["first"], row["last"] = row["last"], row["first"]
            else:
                row[one], row[other] = join(row[one], row[other]), ""
        return row

    def thin(self, row: dict, style: Style, source: int) -> dict:
        random, gaps = self.rng.random, self.gaps[source]
        case = {"upper": str.upper, "lower": str.lower, "plain": plain}.get(style.pick("||||||upper|lower|plain"), str)
        thinned = {field: "" if random() < gaps[field] else case(cell.strip()) for field, cell in row.items()}
        return thinned if any(thinned[field] for field in self.vital) else row


def add_irrelevant(rng: Random, rows: list[dict], gold: list[int]) -> None:
    account = 0.1 if {"name", "last", "firm"} & set(rows[0]) else 0
    extras = some(rng, record=0.3, account=account, created=0.15, status=0.1, notes=0.07, balance=0.06, clerk=0.12)
    clerks = [str(rng.randrange(500)) for _ in range(rng.choice([4, 20, 200]))]
    prefix, start = pick(rng, "|||R|C-|REC"), rng.choice([1, 1, 1001, 204_817])
    clock = pick(rng, "|| {:02}:{:02}|T{:02}:{:02}:00Z")
    accounts: dict[int, str] = {}
    for position, (row, entity) in enumerate(zip(rows, gold, strict=True)):
        for field in extras:
            if field == "record":
                cell = f"{prefix}{start + position}"
            elif field == "account":
                cell = code(rng, "4#######")
                cell = accounts.setdefault(entity, cell) if rng.random() < 0.85 else cell
            elif field == "created":
                cell = str(date.fromordinal(EPOCH - rng.randrange(2000)))
                cell += clock.format(rng.randrange(24), rng.randrange(60))
            elif field == "status":
                cell = skewed(rng, split("active|inactive|pending|archived"))
            elif field == "clerk":
                cell = skewed(rng, clerks)
            elif field == "notes":
                cell = pick(rng, NOTES) if rng.random() < 0.2 else ""
            else:
                cell = f"{rng.lognormvariate(5, 1.3):.2f}"
            row.setdefault(field, cell)


def finish(words: Words, rows: list[dict], gold: list[int], entity=None, sourced=False, extras=True) -> Generated:
    """Shuffles the rows and gives them headers."""
    rng = words.rng
    order = rng.sample(range(len(rows)), len(rows))
    rows, gold = [rows[at] for at in order], [gold[at] for at in order]
    if extras:
        add_irrelevant(rng, rows, gold)
    fields = [field for field in rows[0] if any(row[field] for row in rows)]
    fields.sort(key=lambda field: field not in ("record", "account"))
    headers = draw_headers(rng, fields, words.locale)
    columns = {headers[field]: [row[field] for row in rows] for field in fields}
    return Generated(columns, gold, entity, headers.get("source") if sourced else None)


def build(
    words: Words,
    count: int,
    fields: list[str],
    entities: Iterator[dict],
    render: Callable[[dict, Style], dict],
    *,
    vital: int = 1,
    identity: str = "",
    mode: str | None = None,
    noise: float | None = None,
    wobble: float | None = None,
    change: Callable[[dict], dict] | None = None,
    changing: float | None = None,
    free: Callable[[dict], dict] | None = None,
    sparse: bool = False,
    extras: bool = True,
    entity: str | None = None,
) -> Generated:
    """A table of about `count` rows.

    The first `vital` fields are hardly ever empty. An entity is left out if it equals an earlier one in all the
    `identity` fields shown (by default, all fields), since nobody could tell the two apart. `change` makes a
    legitimate change between a share `changing` of an entity's rows, and `free` gives cells that are drawn afresh for
    each row. Entities with the same "group" share a gold number.
    """
    rng = words.rng
    mode = mode or draw_mode(rng)
    noise = rng.choice([0.01, 0.04, 0.08, 0.15, 0.15, 0.25, 0.4]) if noise is None else noise
    noise /= 3 if words.locale in UNSPACED else 1
    wobble = rng.choice([0, 0, 0.03, 0.15, 0.5]) if wobble is None else wobble
    sources = rng.choice([2, 2, 2, 3, 4, 5] if mode == "sources" else [1, 1, 1, 2, 4])
    sources = max(sources, 4) if sparse and mode != "sources" else sources
    styles = [Style(rng, noise, wobble) for _ in range(sources)]
    if rng.random() < 0.3:
        styles = styles[:1] * sources
    damage = Damage(rng, fields, fields[:vital], noise, sources, sparse)
    exact, chain = rng.choice([0, 0, 0.05, 0.2, 0.6]), rng.choice([0, 0, 0.3, 0.8])
    first_scale, changing = rng.choice([0, 0.2, 1]), changing or rng.choice([0, 0.05, 0.15, 0.35])
    labels = split(rng.choice(SOURCES)) if sources > 1 and rng.random() < (0.7 if mode == "sources" else 0.25) else []
    telling = [field for field in fields if field in identity.split()] or fields
    tidy = Style(rng)
    rows, gold, known, owners = [], [], set(), {}

    sizes = draw_sources(rng, mode, count, sources)
    for number, item in zip(range(count * 6), entities, strict=False):
        if len(rows) >= count:
            break
        clean = item | render(item, tidy)
        key = tuple(clean.get(field, "") for field in telling)
        if key in known:
            continue
        known.add(key)
        number = item.get("group", number)
        spoilt = row = None
        for source in next(sizes):
            style = styles[source]
            if row is None or mode == "sources" or rng.random() >= exact:
                scale = 1 if row else first_scale
                if row and mode != "sources" and rng.random() < chain:
                    spoilt = damage.spoil(spoilt, 0.5, rows)
                else:
                    if row and change and rng.random() < changing:
                        item = change(item)
                    cells = item | render(item, style)
                    spoilt = damage.spoil({field: cells.get(field, "") for field in fields}, scale, rows)
                row = damage.thin(spoilt, style, source)
            # Gaps can make two entities read exactly alike, and no label would be right for those.
            if any(row.values()) and owners.setdefault(join(*row.values()).lower(), number) == number:
                rows.append(row | (free(item) if free else {}) | ({"source": labels[source]} if labels else {}))
                gold.append(number)
    return finish(words, rows, gold, entity, mode in ("sources", "none") and not entity, extras)
