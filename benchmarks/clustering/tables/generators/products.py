"""Shop offers and catalogues. A sibling model or a variant is another product."""

from collections.abc import Callable
from functools import partial
from random import Random

from .table import Generated, Style, build, draw_mode, families, some
from .words import Words, code, join, pick, skewed, split

COLOURS = "Black|White|Silver|Blue|Red|Grey|Green|Pink|Navy|Gold|Brown"
# The nouns, sizes and features of each department.
DEPARTMENTS = [
    (
        "Digital Camera|Camcorder|Zoom Lens|SLR Camera Body|Action Camera",
        "10 MP|12 MP|14.1 MP|16 MP|18 MP|24.2 MP",
        "3x Optical Zoom|Full HD|Wi-Fi|3 inch LCD|Image Stabilization|CMOS|Waterproof|18-55mm|Compact",
    ),
    (
        "Laptop|SSD|USB Flash Drive|Memory Card|Smartphone|Tablet|Hard Drive",
        "16 GB|32 GB|64 GB|128 GB|256 GB|512 GB|1 TB",
        "USB 3.0|Class 10|Intel Core i5|2.4 GHz|Bluetooth|SATA III|Portable|Dual SIM|Windows 10|95 MB/s",
    ),
    (
        "LED Monitor|Smart TV|Soundbar|Wall Mount|Projection Screen",
        "19 inch|22 inch|24 inch|27 inch|32 inch|55 inch",
        "1080p|HDMI|4K UHD|IPS|60 Hz|Widescreen|with Remote|5 ms|Energy Star",
    ),
    (
        "Microwave|Blender|Drill|Vacuum Cleaner|Kettle|Coffee Maker|Heater",
        "500 W|700 W|900 W|1200 W|2000 W",
        "Stainless Steel|Cordless|230 V|Timer|Heavy Duty|Quiet|3 Speeds|Auto Shut-Off",
    ),
    (
        "T-Shirt|Jacket|Running Shoes|Hoodie|Jeans|Dress|Gloves",
        "XS|S|M|L|XL|XXL",
        "Cotton|Slim Fit|Unisex|Breathable|Lightweight|Machine Washable|Classic",
    ),
    (
        "Shampoo|Olive Oil|Pale Ale|Juice|Detergent|Body Lotion|Paint",
        "100 ml|250 ml|330 ml|500 ml|1 l|6 x 330 ml",
        "Organic|Original|Vegan|Bottle|Extra Fresh|Premium|Natural",
    ),
    (
        "Antivirus|Office Suite|Photo Editor|Accounting Software|Language Course",
        "1 User|3 Users|5 Users|10 Users",
        "PC/Mac|CD-ROM|Download|Complete Package|English|Retail Box|Win XP/Vista",
    ),
]
BOILERPLATE = """New|Free Shipping|Best Price|Genuine|Brand New Sealed|In Stock|2 Year Warranty|Sale|günstig kaufen|\
Livraison gratuite|Envío gratis|Reviews and Prices|Buy Online|OEM|Nuovo|Fast Dispatch UK Seller|Top Quality"""


def product_line(words: Words, count: int, coded: float, alike: float):
    rng = words.rng
    departments = rng.sample(DEPARTMENTS, rng.choice([1, 1, 2, 7]))
    brands = [
        (words.rare(), code(rng, pick(rng, "??|???|?")), [words.rare("word").title() for _ in range(2 + count // 400)])
        for _ in range(rng.choice([3, 10, 30]) + count // rng.choice([20, 200]))
    ]

    def new() -> dict:
        (nouns, sizes, features), (brand, prefix, lines) = rng.choice(departments), skewed(rng, brands)
        model = prefix + code(rng, pick(rng, "-###|-?###|-####?|###|-##??##|-####|##"))
        has_model = rng.random() < coded
        return {
            "brand": brand,
            "series": rng.choice(lines) if has_model else words.phrase(1, 3).title(),
            "model": model if has_model else "",
            "category": pick(rng, nouns),
            "sizes": sizes,
            "size": pick(rng, sizes),
            "colour": skewed(rng, split(COLOURS)),
            "features": [*rng.sample(split(features), 4), words.draw("word").title()],
            "blurb": words.phrase(5, 16),
            "cost": rng.lognormvariate(4, 1.1) + 1,
            "weight": f"{rng.lognormvariate(0, 1):.1f} kg",
            "barcode": str(rng.randint(4 * 10**12, 9 * 10**12)),
            "sku": code(rng, "??-#####"),
        }

    def sibling(product: dict) -> dict:
        way, model = rng.random(), product["model"]
        other = product | {"barcode": product["barcode"][:-3] + code(rng, "###")}
        other["sku"] = product["sku"][:-3] + code(rng, "###")
        if rng.random() < 0.6:
            other["cost"] *= rng.uniform(0.7, 1.5)
        if way < 0.45 and model:
            at = rng.choice([at for at, c in enumerate(model) if c.isdigit()])
            return other | {"model": model[:at] + code(rng, "#") + model[at + 1 :]}
        if way < 0.55:
            return other | {"series": product["series"] + pick(rng, " Plus| 2| Pro| Mini| II| Max| 2019| Deluxe")}
        field, options = ("size", product["sizes"]) if way < 0.82 else ("colour", COLOURS)
        other[field] = pick(rng, options)
        if model and other[field] != product[field] and rng.random() < 0.5:
            other["model"] = join(model.split("/")[0], other[field].replace(" ", "")[:3].upper(), by="/")
        return other

    return families(rng, new, sibling, alike)


def specified(render: Callable[[dict, Style], dict], product: dict, style: Style) -> dict:
    """Sellers fill in a form, each with a part number of their own."""
    cells = render(product, style)
    if style.noise:
        cells["model"] = style.rng.choice(
            [product["sku"], product["sku"], code(style.rng, "??####?"), "does not apply"]
        )
    return cells


def offers(rng: Random, count: int) -> Generated:
    words = Words(rng, "en_US")
    fields = some(rng, product=1, description=0.45, brand=0.5, price=0.65, model=0.25, category=0.25)
    sparse = rng.random() < 0.3
    fields += some(rng, colour=0.7, size=0.7, weight=0.7, barcode=0.3, series=0.4) if sparse else []
    chatter, terse = rng.choice([0, 0.15, 0.4, 0.7]), rng.choice([0.03, 0.1, 0.25])
    shops = [words.rare() + pick(rng, ".com| Store| Direct|.de") for _ in range(12)]

    mode = draw_mode(rng, sources=35, heavy=28, medium=20, some=7, none=10)
    # Comparison sites often take a model in any colour, alone or in a bundle, for one product.
    lumps, bundles = rng.random() < (0.55 if mode in ("heavy", "medium") else 0.1), rng.choice([0, 0, 0.1, 0.4])

    def render(product: dict, style: Style) -> dict:
        if lumps:
            colour = skewed(rng, split(COLOURS)) if style.noise else ""
            product = product | {"colour": colour, "model": product["model"].split("/")[0]}
            if style.noise and product["model"] and rng.random() < bundles:
                product["size"] = pick(rng, product["sizes"])
        # The style without noise gives the canonical title, which has nothing left to chance.
        if not style.noise:
            return {"product": join(*(product[key] for key in ("brand", "series", "model", "size", "colour")))}
        model = product["model"].replace("-", style.pick("-|-|| ")) + (code(rng, "?") if style.slips(0.3) else "")
        size = product["size"].replace(" inch", style.pick(' inch|"|in|-Inch')).replace(" ", style.pick(" |"))
        parts = [product["brand"], product["series"], model, product["category"], size, product["colour"]]
        parts = [part if rng.random() > terse else "" for part in parts]
        if not parts[2]:
            parts[1] = product["series"]
        if style.pick("code early|code early|code last") == "code last":
            parts.append(parts.pop(2))
        details = parts[3:] + rng.sample(product["features"], rng.randint(0, int(style.pick("0|1|2|5"))))
        if style.pick("ordered|mixed") == "mixed":
            rng.shuffle(details)
        title = join(*parts[:3], join(*details, by=style.pick(" | | - |, ")))
        if rng.random() < bundles:
            title = join(
                title, pick(rng, "with|+|kit w/|incl."), *map(partial(pick, rng), rng.choice(DEPARTMENTS)[1::-1])
            )
        while rng.random() < chatter:
            extra = rng.choice([pick(rng, BOILERPLATE), skewed(rng, shops), code(rng, "(######)")])
            title = rng.choice([f"{title} | {extra}", f"{title} {extra}", f"{extra} {title}"])
        description = ""
        if "description" in fields:
            prose = product["blurb"] if rng.random() < 0.4 else words.phrase(0, int(style.pick("0|8|40")))
            description = join(style.pick("{}||").format(title), *rng.sample(product["features"], 3), prose, by=". ")
        price = style.money(product["cost"] * rng.lognormvariate(0, 0.12))
        return {
            "product": title,
            "colour": product["colour"],
            "model": model,
            "size": size,
            "price": price,
            "description": description,
        }

    products = product_line(words, count, rng.choice([0.1, 0.6, 0.9, 1]), rng.choice([0.1, 0.3, 0.5, 0.7]))
    wobble = rng.choice([0.05, 0.3]) if mode == "sources" else 0.8
    options = {"mode": mode, "wobble": wobble, "noise": rng.choice([0.01, 0.04, 0.1]), "sparse": sparse}
    if sparse and rng.random() < 0.4:  # specifications alone, with no title
        fields = ["series", "size", "brand", "colour", *some(rng, weight=0.8, model=0.7, barcode=0.4, category=0.7)]
        products = product_line(words, count, 0, rng.choice([0.3, 0.5, 0.7]))
        identity = "series size" if lumps else "series size colour"
        return build(words, count, fields, products, partial(specified, render), identity=identity, vital=2, **options)
    return build(words, count, fields, products, render, identity="product", **options)


def catalogues(rng: Random, count: int) -> Generated:
    words = Words(rng, "en_US")
    apart = pick(rng, "||size colour|size colour model|size").split()
    fields = ["product", *apart, *some(rng, sku=0.5, brand=0.4, category=0.5, price=0.8, barcode=0.15, weight=0.2)]
    fields += some(rng, description=0.25)

    def render(product: dict, style: Style) -> dict:
        name = [product[key] for key in ("brand", "series", "model", "category") if key not in [*apart, "brand"]]
        variant = join(*(product[key] for key in ("colour", "size") if key not in apart), by=style.pick(" |, | / "))
        title = join("" if "brand" in fields else product["brand"], *name)
        title = style.pick("{} {}|{} - {}|{} ({})|{}, {}").format(title, variant) if variant else title
        return {"product": title, "price": style.money(product["cost"]), "description": product["blurb"].capitalize()}

    products = product_line(words, count, rng.choice([0, 0, 0.5, 1]), rng.choice([0.3, 0.6, 0.8, 0.9]))
    options = {"mode": draw_mode(rng, none=6, few=3, some=1), "noise": rng.choice([0.01, 0.04, 0.1])}
    return build(
        words, count, fields, products, render, vital=1 + len(apart), identity=join("product", *apart), **options
    )
