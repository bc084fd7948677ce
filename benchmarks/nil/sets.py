"""What the benchmarks of unknown names share: TAC's NIL queries, Reuters-128, and `aida` less a fifth of its KB."""

import zlib
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa

from sameas import KnowledgeBase
from sameas.formats.tables.io import read_table

FIFTHS = range(5)
_ID_COLUMNS = {"entities": ["id"], "aliases": ["id"], "links": ["source", "target"], "relations": ["source", "target"]}


def is_hidden(id: str, fifth: int) -> bool:
    return zlib.crc32(id.encode()) % 5 == fifth


def kb_without(data: Path, fifth: int, path: Path) -> KnowledgeBase:
    """The `aida` KB, less every row that has a hidden id."""
    tables = []
    for name, columns in _ID_COLUMNS.items():
        table = read_table(data / "linking" / "aida" / "kb" / f"{name}.csv.gz")
        rows = zip(*(table[column].to_pylist() for column in columns), strict=True)
        tables.append(table.filter(pa.array([not any(is_hidden(id, fifth) for id in ids) for ids in rows])))
    return KnowledgeBase.build(*tables, path=path, replace=True)


def tac_documents(data: Path, year: int, marked: bool) -> list[dict]:
    """A document for each NIL query: the query's name, then the names listed for its document, one a line.

    The query is the first mention, and has the gold `cluster`. With `marked` the listed names are mentions too, with
    the types that the tagger gave them. Otherwise they are only text.
    """
    folder, stem = data / "formats" / "tac", f"tac_{year}_kbp_english_evaluation_entity_linking"
    gold = dict(line.split()[:2] for line in (folder / f"{stem}_query_types.tab").read_text().splitlines())
    listed: dict[str, dict[str, list[str]]] = {}
    for line in (folder / f"{year}namedEntities.txt").read_text("utf-8", "replace").split("\n")[:-1]:
        query, kind, *names = f"{line}\t".split("\t")
        if query:
            of_query = listed[query] = {}
        # One list is given twice, and which one gives the query's type away.
        of_query[kind] = [name.strip() for name in names if name.strip()]
    documents = []
    for query in ElementTree.parse(folder / f"{stem}_queries.xml").getroot():
        id, text = query.attrib["id"], query.findtext("name")
        if gold[id].startswith("NIL"):
            mentions = [{"start": 0, "end": len(text), "entity": None, "cluster": gold[id]}]
            for kind, names in sorted(listed[id].items()):
                for name in names:
                    text += f" ;\n{name}"
                    if marked:
                        mentions.append({"start": len(text) - len(name), "end": len(text), "type": kind})
            documents.append({"id": id, "text": text, "mentions": mentions})
    return documents
