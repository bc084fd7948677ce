"""People, with their relatives, colleagues and namesakes."""

from datetime import date
from functools import partial
from random import Random

from .noise import nickname
from .organisations import new_firm
from .table import EPOCH, Generated, Style, address_fields, build, draw_mode, families, some
from .words import UNSPACED, Words, code, join, pick, skewed, slug, split, word_list

MAIL = split("gmail.com|yahoo.com|hotmail.com|outlook.com|icloud.com|aol.com|gmx.net|mail.com|proton.me")
SIMILAR = "Mario Maria|Daniel Danielle|Paul Paula|Eric Erica|Julian Julia|Francis Frances|Robert Roberta|Jan Jana"


def email(rng: Random, person: dict, domain: str = "") -> str:
    first, last = slug(person["first"]), slug(person["last"])
    pattern = pick(rng, "{f}.{l}|{f}.{l}|{i}{l}|{f}{l}{n}|{f}_{l}|{l}{n}|{f}{n}|{i}.{l}{n}")
    return pattern.format(f=first, l=last, i=first[:1], n=rng.randrange(100)) + "@" + (domain or skewed(rng, MAIL))


def new_person(words: Words, **given) -> dict:
    rng = words.rng
    sex = given.get("sex") or pick(rng, "F|M")
    person = (given.pop("home", None) or words.address()) | {
        "sex": sex,
        "first": words.draw(sex),
        "middle": words.common(sex) if rng.random() < 0.6 and words.locale not in UNSPACED else "",
        "last": words.draw("last"),
        "suffix": "",
        "birth": EPOCH - rng.randint(18 * 365, 85 * 365),
        "national": str(rng.randint(10**8, 10**9 - 1)),
        "cell": str(rng.randint(6 * 10**9, 8 * 10**9)),
        "job": words.common("job"),
        "birthplace": words.town()["city"],
        "employer": words.draw("last") + pick(rng, " Ltd| Inc| Group| & Co| Services| University|"),
    }
    person |= given
    return person | {"email": given.get("email") or email(rng, person)}


def relative(words: Words, person: dict) -> dict:
    rng, way = words.rng, words.rng.random()
    given = {"last": person["last"], "birth": person["birth"] + rng.randint(-2000, 2000)}
    if way < 0.08:
        given["last"] = words.draw("last")
    elif way < 0.15:
        given["birth"] = person["birth"]
    elif way < 0.27 and person["sex"] == "M" and not person["suffix"] and words.locale[:2] in ("en", "pt", "nl"):
        person["suffix"] = pick(rng, "Sr|Sr|Sr|Sr.|Sr.|")
        given |= {"first": person["first"], "sex": "M", "suffix": pick(rng, "Jr|Jr.|II")}
        given["birth"] = min(EPOCH - 400, person["birth"] + rng.randint(7500, 13000))
    elif way < 0.19 + 0.11 * (person["sex"] == "M") and words.locale not in (*UNSPACED, "ru_RU"):
        his, hers = pick(rng, SIMILAR).split()
        person |= {"first": his, "sex": "M"}
        person["email"] = email(rng, person)
        given |= {"first": hers, "sex": "F"}
    elif way < 0.55:
        given["birth"] = min(EPOCH - rng.randint(400, 3000), person["birth"] + rng.randint(7500, 14000))
    else:
        given["sex"] = "F" if person["sex"] == "M" else "M"
    if rng.random() < 0.2:
        given["email"] = person["email"]
    return new_person(words, home=person, **given)


def population(words: Words, work: float = 0.0, namesakes: float = 0.1, alike: float | None = None):
    def sibling(person: dict) -> dict:
        way = words.rng.random()
        if way < namesakes:
            return new_person(words, first=person["first"], last=person["last"], sex=person["sex"])
        if way < namesakes + work:
            if "domain" not in person:
                firm = new_firm(words)
                person |= {"employer": join(firm["stem"], firm["trade"]), "domain": firm["website"]}
                person["email"] = email(words.rng, person, person["domain"])
            colleague = new_person(words, home=person, employer=person["employer"])
            return colleague | {"email": email(words.rng, colleague, person["domain"])}
        return relative(words, person)

    return families(words.rng, partial(new_person, words), sibling, alike)


def life_change(words: Words, person: dict) -> dict:
    rng, way = words.rng, words.rng.random()
    if way < 0.4:
        return person | words.address() | ({"phone": person["phone"]} if rng.random() < 0.7 else {})
    if way < 0.6:
        return person | {"phone": words.phone(person), "job": words.common("job")}
    if way < 0.85 or person["sex"] == "M":
        return person | {"email": email(rng, person)}
    return person | {"last": pick(rng, f"||{person['last']}-") + words.draw("last")}


def render(words: Words, fields: list[str], person: dict, style: Style) -> dict:
    first = nickname(words.rng, person["first"]) if style.slips(float(style.pick("0.6|0.6|2"))) else person["first"]
    middle = "" if style.slips() else person["middle"][: int(style.pick("1|1|20"))]
    last = join(person["last"], "" if "suffix" in fields else person["suffix"])
    salutation = "Mr" if person["sex"] == "M" else "Mrs" if person["birth"] % 3 else "Ms"
    layout = style.pick("{f} {l}|{f} {l}|{f} {l}|{f} {m} {l}|{l}, {f} {m}|{l} {f}|{s} {f} {l}")
    layout = "{l}{f}" if words.locale in UNSPACED else layout
    born = date.fromordinal(person["birth"])
    return style.address(person, words.locale) | {
        "name": " ".join(layout.format(f=first, m=middle, l=last, s=salutation).split()),
        "first": first,
        "middle": middle,
        "last": last,
        "salutation": salutation,
        "sex": style.pick("F M|F M|female male|f m|2 1").split()[person["sex"] == "M"],
        "born": style.date(person["birth"]) if "born" in fields else "",
        "age": str(2024 - born.year + (words.rng.choice([-1, 1]) if style.slips(2) else 0)),
        "birth_year": str(born.year + (words.rng.choice([-1, 1, -10]) if style.slips(0.3) else 0)),
        "birth_month": str(born.month),
        "birth_day": str(born.day),
        "mobile": style.phone(person["cell"]),
    }


def people_table(words: Words, count: int, names: list[str], others: list[str], people, **options) -> Generated:
    fields = names + others
    # With few columns a mover could not be told from a namesake.
    anchors = len({"born", "birth_day", "email", "mobile", "national"} & set(fields))
    anchors += "phone" in fields
    change = partial(life_change, words) if anchors and len(fields) > 4 else None
    options = {"change": change, "vital": len(names)} | options
    return build(words, count, fields, people, partial(render, words, fields), **options)


def name_fields(rng: Random) -> list[str]:
    return pick(rng, "name|name|first last|first last|first last|last first").split()


def contact_fields(rng: Random) -> list[str]:
    fields = some(
        rng, salutation=0.12, middle=0.1, suffix=0.25, email=0.7, phone=0.65, mobile=0.15, born=0.35, sex=0.15
    )
    return fields + (address_fields(rng) if rng.random() < 0.75 else some(rng, city=0.6))


def customers(rng: Random, count: int) -> Generated:
    words, work = Words(rng), rng.choice([0, 0, 0.3, 0.8])
    others = contact_fields(rng) + (some(rng, employer=1, job=0.5) if work else [])
    return people_table(words, count, name_fields(rng), others or ["email"], population(words, work))


def members(rng: Random, count: int) -> Generated:
    """A tidy list that is full of families, where one word may be all that tells two people apart."""
    words = Words(rng)
    others = some(rng, suffix=0.5, email=0.85, phone=0.85, born=0.5, sex=0.1) + address_fields(rng)
    people = population(words, namesakes=0.05, alike=rng.choice([0.25, 0.4, 0.55]))
    roving = rng.choice([0, 0.05, 0.15, 0.25])

    def other_contacts(person: dict) -> dict:
        """People give now one of their emails or phones, and now another."""
        cells = {"email": email(rng, person, pick(rng, "|work.example")), "phone": words.phone(person)}
        return {field: cell for field, cell in cells.items() if field in others and rng.random() < roving}

    options = {
        "free": other_contacts,
        "changing": rng.choice([0.1, 0.25, 0.45]),
        "mode": draw_mode(rng, some=6, few=2, none=1, medium=1),
        "noise": rng.choice([0.02, 0.05, 0.1]),
    }
    return people_table(words, count, name_fields(rng), others, people, **options)


def movers(rng: Random, count: int) -> Generated:
    """A tidy list in which many have moved house, and kept their name and their email, phone or birth date."""
    words = Words(rng)
    others = (some(rng, email=0.8, phone=0.75, born=0.35) or ["email"]) + address_fields(rng)
    people = population(words, namesakes=rng.choice([0, 0.1, 0.3]), alike=rng.choice([0, 0, 0.1, 0.3, 0.45]))

    def move(person: dict) -> dict:
        if rng.random() < 0.25:
            return life_change(words, person)
        return person | words.address() | {"phone": person["phone"]}

    options = {"mode": draw_mode(rng, some=6, few=2, sources=1), "noise": rng.choice([0.01, 0.03, 0.08])}
    options |= {"change": move, "changing": rng.choice([0.1, 0.2, 0.35, 0.6])}
    return people_table(words, count, name_fields(rng), others, people, **options)


def households(rng: Random, count: int) -> Generated:
    words = Words(rng)

    def head() -> dict:
        return new_person(words, group=rng.getrandbits(30))

    def neighbour(person: dict) -> dict:
        home = person | {"number": str(int(person["number"]) + rng.randint(1, 12)), "phone": words.phone(person)}
        return new_person(words, home=home, group=rng.getrandbits(30))

    def members():
        doors = set()
        for person in families(rng, head, neighbour, rng.choice([0, 0.1, 0.4])):
            door = (person["number"], person["street"], person["city"])
            if door in doors:
                continue
            doors.add(door)
            family = [person]
            while rng.random() < together and len(family) < 7:
                family.append(relative(words, person))
            yield from family

    together = rng.choice([0.1, 0.3, 0.5, 0.65])
    others = address_fields(rng) + some(rng, phone=0.5, email=0.4, born=0.3, sex=0.2)
    mode = draw_mode(rng, none=2, few=1, some=1)
    names = name_fields(rng) + others[:1]
    return people_table(words, count, names, others[1:], members(), mode=mode, change=None, entity="household")


def registers(rng: Random, count: int) -> Generated:
    words, names = Words(rng), pick(rng, "first last|last first").split()
    birth = pick(rng, "born|born|birth_year birth_month birth_day").split()
    if rng.random() < 0.3:
        mode = draw_mode(rng, none=2, few=4, some=3)
        people = population(words, namesakes=0.4, alike=rng.choice([0, 0.05, 0.15]))
        return people_table(words, count, names + birth, some(rng, middle=0.4, sex=0.4), people, mode=mode)
    others = some(rng, middle=0.7, sex=0.6, national=0.35, birthplace=0.15)
    others += rng.choice([birth, birth, ["age"], []]) + rng.choice([["number", "street"], address_fields(rng)])
    if rng.random() < 0.5:
        words.town_count = 1
        people = population(words, namesakes=0, alike=rng.uniform(0.5, 0.75))
        return people_table(words, count, names, others, people, mode="sources", noise=rng.uniform(0.15, 0.45))
    return people_table(words, count, names, others, population(words))


def rosters(rng: Random, count: int) -> Generated:
    words = Words(rng)
    group = pick(rng, "team|department|class_name|cabin|school")
    groups = [words.draw("city") if group in ("team", "school") else code(rng, "?##") for _ in range(2 + count // 25)]
    scores = some(rng, height=0.3, salary=0.3, grade=0.3, games=0.3, fare=0.2)

    def members():
        shared: dict[str, dict] = {}
        for person in population(words, alike=rng.choice([0.05, 0.3, 0.5])):
            booking = {group: rng.choice(groups), "reference": code(rng, "3#####")}
            booking = shared.setdefault(person["phone"], booking)
            yield person | booking | {score: str(int(rng.gauss(12, 2) * len(score) ** 2)) for score in scores}

    others = [pick(rng, "age|born|birth_year"), group, *some(rng, sex=0.6, job=0.3, birthplace=0.3, reference=0.3)]
    mode = draw_mode(rng, none=6, few=1)
    return people_table(words, count, name_fields(rng), others + scores, members(), mode=mode, noise=0.02)


def noisy_people(rng: Random, count: int) -> Generated:
    words = Words(rng)
    people = population(words, alike=rng.choice([0, 0, 0.1, 0.3]))
    if rng.random() < 0.5:
        others = ["number", "street", "city", "postcode", "born"]
        others += some(rng, flat=0.5, region=0.8, national=0.7, phone=0.4, age=0.3)
        mode = draw_mode(rng, medium=4, some=2, sources=2, none=1)
        return people_table(words, count, ["first", "last"], others, people, mode=mode, noise=rng.uniform(0.15, 0.4))

    def misremember(person: dict) -> dict:
        other = {"first": person["middle"] or person["first"], "job": rng.choice(word_list(words.locale, "job"))}
        other |= {"birthplace": words.draw("city"), "postcode": words.address()["postcode"]}
        if rng.random() < 0.3:
            other["first"] = pick(rng, "Sir|Lord|Rev.|General|Lady|Captain|Baron")
        return person | dict(rng.sample(list(other.items()), rng.randint(1, 3)))

    names = pick(rng, "name first last|name first last|first last").split()
    others = ["born", "birthplace", *some(rng, postcode=0.8, sex=0.7, job=0.8, email=0.3)]
    options = {"mode": draw_mode(rng, large=4, heavy=2, medium=2), "noise": rng.uniform(0.25, 0.5)}
    return people_table(words, count, names, others, people, change=misremember, **options)
