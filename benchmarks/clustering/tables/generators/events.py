"""Things that happened. Customers and products recur, but each row is an event of its own."""

from datetime import date
from itertools import count as counter
from itertools import islice
from random import Random

from . import people
from .organisations import TRADES, firm_name, new_firm, related_firm
from .products import product_line
from .table import EPOCH, Generated, Style, address_fields, build, draw_mode, families, some
from .words import Words, code, join, pick, skewed, split

# The chance of each column, by kind of event.
LAYOUTS = {
    "orders": {"name": 1, "email": 0.4, "city": 0.4, "address": 0.3, "product": 0.8, "quantity": 0.6, "amount": 1},
    "lines": {"product": 1, "sku": 0.6, "quantity": 1, "price": 0.9, "name": 0.5, "country": 0.3},
    "invoices": {"firm": 1, "amount": 1, "address": 0.3, "method": 0.4, "description": 0.4},
    "bank": {"description": 1, "amount": 1, "method": 0.5, "account": 0.4, "category": 0.3},
    "trips": {"pickup": 1, "dropoff": 1, "length": 0.8, "amount": 0.7, "name": 0.3, "method": 0.4},
    "visits": {"name": 1, "born": 0.6, "phone": 0.3, "doctor": 0.7, "reason": 1, "amount": 0.3},
    "logs": {"user": 0.7, "client": 0.8, "path": 1, "code": 0.8, "bytes": 1},
}


def events(rng: Random, count: int) -> Generated:
    words, kind, tidy = Words(rng), rng.choice(list(LAYOUTS)), Style(rng)
    fields = some(rng, when=1, reference=1 if kind == "lines" else 0.55) + some(rng, **LAYOUTS[kind])
    regulars = 2 + count // rng.choice([2, 4, 10, 40])
    clients = [one | people.render(words, fields, one, tidy) for one in islice(people.population(words), regulars)]
    firms = [firm_name(new_firm(words), tidy) for _ in range(2 + regulars // 3)]
    goods = list(islice(product_line(Words(rng, "en_US"), count, 0.3, 0.5), rng.choice([6, 30, 10 + count // 8])))
    topics = [words.phrase(1, 3).capitalize() for _ in range(25)]
    timed = kind in ("logs", "trips") or rng.random() < 0.4
    days, prefix = rng.choice([20, 365, 1500]), pick(rng, "||INV-|ORD|T-2023-")
    numbers = counter(rng.choice([1, 1000, 536_365]))

    def item() -> dict:
        good, quantity = skewed(rng, goods), skewed(rng, range(1, 9))
        total = good["cost"] * quantity if "product" in fields else rng.lognormvariate(4, 1.2)
        title = join(*(good[key] for key in ("brand", "series", "category", "size")))
        return {"product": title, "sku": good["sku"], "cost": good["cost"], "quantity": str(quantity), "total": total}

    def occasion(day: int) -> dict:
        clock = f" {rng.randint(6, 22):02}:{rng.randrange(60):02}:{rng.randrange(60):02}" if timed else ""
        return {"day": day, "clock": clock, "reference": f"{prefix}{next(numbers)}"}

    def new() -> dict:
        client, firm = rng.choice([skewed(rng, clients), rng.choice(clients)]), skewed(rng, firms)
        details = {
            "firm": firm,
            "description": join(pick(rng, "POS|CARD|DD|"), firm.upper()) if kind == "bank" else skewed(rng, topics),
            "method": skewed(rng, split("card|transfer|cash|direct debit")),
            "account": skewed(rng, clients[:4])["national"],
            "category": topics[len(firm) % 9],
            "pickup": client["street"],
            "dropoff": skewed(rng, clients)["street"],
            "length": str(rng.randint(3, 70)),
            "doctor": "Dr " + rng.choice(clients[-6:])["last"],
            "reason": skewed(rng, topics),
            "user": client["email"].split("@")[0],
            "client": "10.{}.{}.{}".format(*(int(client["national"][at : at + 3]) % 256 for at in (0, 3, 6))),
            "path": "/" + skewed(rng, topics).lower().replace(" ", "/"),
            "code": pick(rng, "200|200|200|200|304|404|500"),
            "bytes": str(int(rng.lognormvariate(8, 1))),
        }
        return client | details | item() | occasion(EPOCH - rng.randrange(days))

    def sibling(event: dict) -> dict:
        # The next line of the same order, or the same purchase on a later day.
        return event | (item() if kind == "lines" else occasion(event["day"] + rng.choice([3, 7, 14, 30, 31])))

    def render(event: dict, style: Style) -> dict:
        when = tidy.date(event["day"]) + event["clock"]
        return {"when": when, "amount": tidy.money(event["total"]), "price": tidy.money(event["cost"])}

    stream = families(rng, new, sibling, 0.7 if kind == "lines" else rng.choice([0, 0.1, 0.4]))
    options = {"mode": draw_mode(rng, none=7, few=3), "noise": rng.choice([0, 0.02, 0.08]), "wobble": 0}
    return build(words, count, fields, stream, render, vital=3, **options)


def by_customer(rng: Random, count: int) -> Generated:
    words, numbers = Words(rng), counter(rng.choice([1, 10_001]))
    goods = [join(words.phrase(1, 2).title(), code(rng, pick(rng, "||?##"))) for _ in range(rng.choice([8, 60, 400]))]
    prices = {good: rng.lognormvariate(3, 1) for good in goods}
    shown = some(rng, reference=0.7, when=1, product=0.6, quantity=0.4, amount=0.9)

    def order(_: dict) -> dict:
        good, quantity = skewed(rng, goods), skewed(rng, range(1, 9))
        cells = {"reference": str(next(numbers) * 7919 % 1_000_003), "product": good, "quantity": str(quantity)}
        cells |= {"when": str(date.fromordinal(EPOCH - rng.randrange(900))), "amount": f"{prices[good] * quantity:.2f}"}
        return {field: cells[field] for field in shown}

    def render(firm: dict, style: Style) -> dict:
        return style.address(firm, words.locale) | {"firm": firm_name(firm, style)}

    options = {
        "mode": draw_mode(rng, heavy=4, medium=4, some=2),
        "noise": rng.choice([0.01, 0.05, 0.15]),
        "free": order,
    }
    if rng.random() < 0.65:
        names, others = people.name_fields(rng), people.contact_fields(rng) or ["email"]
        return people.people_table(words, count, names, others, people.population(words), entity="person", **options)
    fields = ["firm", *rng.choice([[], ["city"], address_fields(rng)]), *some(rng, phone=0.3, registration=0.2)]
    firms = families(rng, lambda: new_firm(words), lambda firm: related_firm(words, TRADES, False, firm))
    return build(words, count, fields, firms, render, identity="firm", entity="organisation", **options)
