import datetime
import decimal
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sameas import SameasError
from sameas.formats.tables.io import as_arrow, check_writable, like, read_table, text_column, with_columns, write_table

TEXTS = pa.table(
    {"id": ["007", "1e5", "NA"], "name": ["=1+1", " Zoë\r\n\x01_x000D_", "#N/A"], "zip": ["01234", "", "5"]}
)
TYPED = pa.table(
    {
        "count": [1, None],
        "zip": [60653.0, float("nan")],
        "share": pa.array([0.1, None], pa.float32()),
        "price": [decimal.Decimal("1.50"), None],
        "day": [datetime.date(1984, 3, 7), None],
        "moment": pa.array([datetime.datetime(1984, 3, 7), None], pa.timestamp("ns")),
        "tags": [["a", None, "b"], None],
        "place": [{"city": "Cork", "number": 4}, None],
        "kind": pa.array(["x", None]).dictionary_encode(),
        "yes": [True, None],
    }
)


@pytest.mark.parametrize("suffix", ["csv", "TSV", "csv.zst", "jsonl.gz", "parquet", "parquet.gz", "xlsx", "xlsx.gz"])
def test_text_survives_every_format_whatever_the_file_is_called(tmp_path, suffix):
    write_table(TEXTS, path := tmp_path / f"a.{suffix}", guard_formulas=False)
    assert read_table(path).equals(TEXTS)
    assert read_table(path.rename(tmp_path / "download")).equals(TEXTS)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_typed_columns_compare_alike_after_every_format(tmp_path, suffix):
    write_table(TYPED.slice(0, 1).drop_columns(["zip", "tags", "place", "yes"]), path := tmp_path / f"a.{suffix}")
    assert [text_column(column)[0].as_py() for column in read_table(path).columns] == (
        ["1", "0.1", "1.50", "1984-03-07", "1984-03-07", "x"]
    )


def test_parquet_keeps_its_types(tmp_path):
    write_table(TYPED, tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").schema.equals(TYPED.schema)


def test_any_column_as_text():
    first = ["1", "60653", "0.1", "1.50", "1984-03-07", "1984-03-07", "a; b", "Cork; 4", "x", "true"]
    assert [text_column(column).to_pylist() for column in TYPED.columns] == [[text, ""] for text in first]
    assert all(len(text_column(column)) == 0 for column in TYPED.schema.empty_table().columns)


JSON_LINES = (
    '{"id": 1, "big": 123456789012345678901234567890, "x": 1.50, "mixed": "7", "deep": {"a": [1e5, null]}}\n'
    '{"id": 2, "big": 1, "x": 2, "mixed": 7, "deep": null, "late": "é"}\n'
)


def test_json_values_round_trip_untouched(tmp_path, capfd):
    (tmp_path / "a.jsonl").write_text(JSON_LINES, encoding="utf-8")
    table = read_table(tmp_path / "a.jsonl")
    write_table(table, tmp_path / "b.parquet")
    write_table(read_table(tmp_path / "b.parquet"), tmp_path / "b.jsonl")
    assert (tmp_path / "b.jsonl").read_text(encoding="utf-8") == JSON_LINES
    assert text_column(table["mixed"]).to_pylist() == ["7", "7"]
    write_table(table.select(["x", "deep", "late"]), None)
    assert capfd.readouterr().out == 'x,deep,late\n1.50,"{""a"": [1e5, null]}",\n2,,é\n'


def test_a_json_array_is_a_table(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(TEXTS.to_pylist(), indent=2))
    assert read_table(tmp_path / "a.json").equals(TEXTS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "the file is empty"),
        ("a.csv", b",,\n,,\n", "no values"),
        ("a.csv", bytes(range(256)) * 8, "not a text file"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "not a whole workbook"),
        ("a.xlsx", b"PK\x03\x04 and no more", "not a whole workbook"),
        ("a.parquet", b"PAR1\x15 and no more", "not a whole Parquet file"),
        ("a.jsonl", b'{"a": 1}\n{"a": \n{"a": 3}\n', "line 2: this is not valid JSON"),
        ("a.jsonl", b'{"a": 1}\n\n"text"\n', "line 3: a row must be an object"),
        pytest.param("a.jsonl", b'{"a": ' + b"[" * 50_000 + b"]" * 50_000 + b"}", "nested", id="deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SameasError, match=f"{name}.*{message}"):
        read_table(tmp_path / name)


def test_an_unknown_output_format_is_refused_before_any_work(tmp_path):
    with pytest.raises(SameasError, match="cannot write a table as .pdf"):
        check_writable(tmp_path / "a.pdf")


def test_pandas_keeps_its_index_and_types():
    frame = pd.DataFrame({"mixed": [1, "x", None], 7: pd.array([1, None, 3], "Int8")}, index=[5, 5, 2])
    assert as_arrow(frame).to_pydict() == {"mixed": ["1", "x", None], "7": [1, None, 3]}
    result = with_columns(frame, {"cluster": np.array([0, 0, 1]), "label": ["a", "b", "c"]})
    assert result["cluster"].tolist() == [0, 0, 1]
    pd.testing.assert_frame_equal(result.iloc[:, :2], frame)
    assert isinstance(like(frame, TEXTS), pd.DataFrame)


def test_polars_and_arrow_come_back_as_they_were_given():
    frame = pl.DataFrame({"name": ["a", None], "kind": pl.Series(["x", None], dtype=pl.Categorical)})
    assert [text_column(column).to_pylist() for column in as_arrow(frame).columns] == [["a", ""], ["x", ""]]
    assert with_columns(frame, {"n": np.arange(2)}).equals(frame.with_columns(n=pl.Series([0, 1])))
    assert with_columns(TEXTS, {"n": np.arange(3)}).equals(TEXTS.append_column("n", pa.array([0, 1, 2])))
    with pytest.raises(SameasError, match="got a list"):
        as_arrow([1])


def test_reading_and_writing_do_not_load_pandas(tmp_path):
    script = """
import sys
from sameas.formats.tables.io import read_table, text_column, write_table
table = read_table("a.csv")
for name in ("b.csv", "b.jsonl", "b.parquet", "b.xlsx"):
    write_table(table, name)
    text_column(read_table(name)["id"])
sys.exit("pandas" in sys.modules)
"""
    write_table(TEXTS, tmp_path / "a.csv")
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
