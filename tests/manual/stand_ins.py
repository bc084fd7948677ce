"""Small invented files in the place of those that a page has its reader download or license."""

import bz2
import gzip
import json
from pathlib import Path

# Each town's page, the region that tells it from its namesake, and its id in the reference KB, if it is there.
TOWNS = {
    "Arden (Vessa)": ("Vessa", "E0000001"),
    "Arden (Korrim)": ("Korrim", "E0000002"),
    "Belmor (Vessa)": ("Vessa", "E0000003"),
    "Belmor (Korrim)": ("Korrim", None),
}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def write_wiki(path):
    pages = {title: f"{title.split()[0]} is a town in [[{region}]]." for title, (region, _) in TOWNS.items()}
    for region in ("Vessa", "Korrim"):
        towns = (f"[[{title}|{title.split()[0]}]]" for title in TOWNS if region in title)
        pages[region] = f"{region} is a region with the towns {' and '.join(towns)}."
    xml = "".join(
        f"<page><title>{title}</title><ns>0</ns><id>{n}</id><revision><text>{text}</text></revision></page>\n"
        for n, (title, text) in enumerate(pages.items(), 1)
    )
    xml = f"<siteinfo><dbname>{path.partition('wiki')[0]}wiki</dbname></siteinfo>\n{xml}"
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">\n{xml}</mediawiki>\n'
    Path(path).write_bytes(bz2.compress(dump.encode()))


def write_reference_kb():
    entities = "".join(
        f'<entity wiki_title="{title.replace(" ", "_")}" type="GPE" id="{key}" name="{title}"/>\n'
        for title, (_, key) in TOWNS.items()
        if key
    )
    write("reference/data/kb_part-0001.xml", f"<knowledge_base>\n{entities}</knowledge_base>\n")


def write_queries(folder, repeats):
    cases = [(title.split()[0], region, key or "NIL001") for title, (region, key) in TOWNS.items()]
    cases += [("Zuhl", "Vessa", "NIL002"), ("Old Harbour" if "2011" in folder else "Arden", "Vessa", "E0000001")]
    queries, links = [], []
    for number, (name, region, link) in enumerate(cases * repeats):
        document = f"NEWS_{folder[5:9]}.{number:04}"
        text = f"Rain fell on {name} for {number} hours, officials in {region} said."
        write(f"{folder}/source_documents/{document}.xml", f'<DOC id="{document}">\n<TEXT>\n{text}\n</TEXT>\n</DOC>\n')
        queries.append(f'<query id="EL_{number}"><name>{name}</name><docid>{document}</docid></query>\n')
        links.append(f"EL_{number}\t{link}\tGPE\tNW\tNO\n")
    write(f"{folder}/tac_queries.xml", f"<kbpentlink>\n{''.join(queries)}</kbpentlink>\n")
    write(f"{folder}/tac_KB_links.tab", "".join(links))


def tac():
    write_wiki("enwiki.xml.bz2")
    write_reference_kb()
    for folder, repeats in (("data/2009/eval", 3), ("data/2010/training", 3), ("data/2011/eval", 2)):
        write_queries(folder, repeats)


def wikipedia():
    write_wiki("simplewiki-latest-pages-articles.xml.bz2")
    item = {
        "type": "item",
        "id": "Q1",
        "labels": {"en": {"language": "en", "value": "Vessa"}},
        "sitelinks": {"simplewiki": {"site": "simplewiki", "title": "Vessa"}},
    }
    Path("latest-all.json.gz").write_bytes(gzip.compress(f"[\n{json.dumps(item)}\n]\n".encode()))


def corpora():
    document = "-DOCSTART- ({})\nArden\tB\tArden\t--NME--\nfloods\n\n"
    write("AIDA-YAGO2-dataset.tsv", document.format("1 Rain") + document.format("2testb Rain"))


STAND_INS = {"corpora.md": corpora, "tac.md": tac, "wikipedia.md": wikipedia}
