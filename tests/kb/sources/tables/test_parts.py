import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sameas import KnowledgeBase, SameasError
from sameas.formats.tables.io import ReadOptions
from sameas.kb.sources.tables import parts as table_parts

ROWS = [
    {"id": f"{n:05}", "name": f"Zoë Müller {n}", "text": 'said "yes";\nthen\nleft' if n % 3 else ""}
    for n in range(1500)
]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(table_parts, "PART_BYTES", 9000)
    monkeypatch.setattr(table_parts, "_HEAD_BYTES", 2000)


def delimited(rows, **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plain.csv", lambda: delimited(ROWS).encode()),
        ("excel.csv", lambda: ("sep=;\r\n" + delimited(ROWS, delimiter=";")).encode("utf-8-sig")),
        ("wide.tsv", lambda: delimited(ROWS, delimiter="\t").encode("utf-16")),
        ("old.csv.gz", lambda: gzip.compress(delimited(ROWS).encode("cp1252"))),
        ("mac.csv", lambda: delimited(ROWS, lineterminator="\r", quoting=csv.QUOTE_ALL).encode()),
        ("rows.jsonl", lambda: "\n".join(map(json.dumps, ROWS)).encode()),
        ("rows.parquet", lambda: parquet(ROWS)),
    ],
)
def test_a_long_table_comes_in_parts_with_every_row_once(tmp_path, name, data):
    (tmp_path / name).write_bytes(data())
    parts = list(table_parts.table_parts(tmp_path / name, ReadOptions()))
    assert len(parts) > 1
    assert [row for part in parts for row in part.to_pylist()] == ROWS


def test_a_fault_in_a_later_part_names_its_row_in_the_file(tmp_path):
    (tmp_path / "long.csv").write_text(delimited([*ROWS, ROWS[7]]), encoding="utf-8")
    with pytest.raises(SameasError, match="data row 1501: the id '00007' is already used in .*data row 8"):
        KnowledgeBase.build(tmp_path / "long.csv")
