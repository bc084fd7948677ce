import datetime
import gzip
import json
import traceback
import uuid
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import sameas as library
from sameas import SameasError, read_table, write_table
from sameas.formats.tables.databases.columns import DECLARED
from sameas.formats.tables.io import read_file, write_together
from tests.cli.clustering.test_cluster import CUSTOMERS, column
from tests.formats.tables.databases import SECRET, Database, postgres_server

ENGINES = ["sqlite", "duckdb", "postgres"]
SHARED = {
    "BIGINT": ["9007199254740993", "-1"],
    "SMALLINT": ["1", "0"],
    "DOUBLE PRECISION": ["0.1", "1e-300"],
    "NUMERIC(12,2)": ["1.50", "2"],
    "VARCHAR(40)": ["''", "'\"NULL\",\r\n\\. =1+1 Łódź'"],
    "BOOLEAN": ["true", "false"],
    "DATE": ["'1984-03-07'", "'0001-01-01'"],
    "TIME": ["'23:59:01.5'", "'00:00:00'"],
    "TIMESTAMP": ["'2020-02-29 01:02:03.000004'", "'1999-01-01'"],
    "TIMESTAMPTZ": ["'2020-02-29 01:02:03+05:30'", "'1999-01-01 00:00:00+00'"],
    "UUID": ["'123e4567-e89b-12d3-a456-426614174000'", "NULL"],
    "JSON": ["'{\"a\": [1.50, null]}'", "'\"text\"'"],
    "INTERVAL": ["'1 month 2 days 3 seconds'", "'-1 day'"],
    "INT": ["NULL", "NULL"],
}
OWN = {
    "sqlite": {"BLOB": ["x'00ff'", "x''"], "INTEGER": ["7", "''"], "": ["1", "2"]},
    "duckdb": {
        "BLOB": ["'\\x00\\xFF'", "''"],
        "INT[]": ["[1, NULL]", "[]"],
        'STRUCT(a INT, "b c" TEXT)': ["{a: 1, \"b c\": 'x'}", "NULL"],
        "ENUM('it''s', 'b')": ["'it''s'", "'b'"],
        "HUGEINT": ["12345678901234567890123", "1"],
        "TIMESTAMP_MS": ["'infinity'", "'2020-01-01'"],
        "TIMETZ": ["'01:02:03+04'", "NULL"],
    },
    "postgres": {
        "BYTEA": ["'\\x00ff'", "''"],
        "TEXT[]": ["'{\"a,b\",NULL}'", "'{}'"],
        "mood": ["'glad'", "'sad'"],
        "NUMERIC": ["'NaN'", "1e60"],
        "REAL": ["'-Infinity'", "0.1"],
        "TIMESTAMP(0)": ["'infinity'", "'0044-03-15 BC'"],
        "INET": ["'10.0.0.1/8'", "NULL"],
        "JSONB": ["'null'", "'[1]'"],
    },
}


@pytest.fixture(scope="module")
def server():
    with postgres_server() as address:
        yield address


@pytest.fixture(params=ENGINES)
def database(request, tmp_path):
    if request.param != "postgres":
        return Database(request.param, str(tmp_path / f"shop #1%20.{request.param}"))
    database = Database("postgres", request.getfixturevalue("server"))
    database.sql("DROP SCHEMA IF EXISTS public, sales CASCADE", "CREATE SCHEMA public")
    return database


@pytest.fixture
def shop(database, examples):
    write_table(read_table(examples / "customers.csv"), database.address, output_table="customers")
    return database


def only(*engines):
    return pytest.mark.parametrize("database", engines, indirect=True)


def test_types_and_nulls_survive_clustering(sameas, database, tmp_path):
    kinds = SHARED | OWN[database.engine]
    rows = [*zip(*kinds.values(), strict=True), ["NULL"] * len(kinds)]
    names = [f"c{at}" for at in range(len(kinds))]
    database.sql(
        *["CREATE TYPE mood AS ENUM ('sad', 'glad')"] * (database.engine == "postgres"),
        f"CREATE TABLE given (id INT, {', '.join(map('{} {}'.format, names, kinds))})",
        *(f"INSERT INTO given VALUES ({at}, {', '.join(row)})" for at, row in enumerate(rows)),
    )
    outputs = ["-o", database.address, "--output-table", "made", "--merged", f"{database.address}#golden"]
    assert sameas("cluster", database.address, *outputs).code == 0
    for table in ("made", "golden"):
        assert database.types(table)[: len(kinds) + 1] == database.types("given")
    cells = ", ".join(f"quote({name})" if database.engine == "sqlite" else f"{name}::text" for name in names)
    assert database.sql(f"SELECT {cells} FROM made ORDER BY id") == database.sql(f"SELECT {cells} FROM given")
    assert database.sql("SELECT sum(cluster), max(confidence) <= 1 FROM made") == [(6, True)]
    for suffix in ("csv", "xlsx", "jsonl", "parquet", "sqlite#t", "duckdb#t"):
        write_table(read_table(database.address, table="given"), f"{tmp_path}/copy.{suffix}")
        assert str(read_table(f"{tmp_path}/copy.{suffix}")["c0"][0]) == "9007199254740993"


@only("duckdb", "postgres")
def test_arrow_types_come_back_as_they_went(database):
    values = {
        "int": pa.array([2**62 + 1, None]),
        "small": pa.array([1, None], pa.int16()),
        "float": pa.array([0.1, None]),
        "bool": pa.array([False, None]),
        "text": pa.array(["", None]),
        "bytes": pa.array([b"\0\xff", None]),
        "date": pa.array([datetime.date(1984, 3, 7), None]),
        "time": pa.array([datetime.time(1, 2, 3, 4), None]),
        "moment": pa.array([datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC), None]),
        "money": pa.array([Decimal("1.50"), None], pa.decimal128(38, 2)),
    }
    write_table(pa.table(values), database.address, output_table="t")
    assert read_table(database.address).equals(pa.table(values))


def test_what_files_and_frames_hold_can_be_written(database, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"a": "x", "n": 1, "deep": {"k": [1]}}\n{"n": 2.5, "none": null}\n')
    write_table(read_table(tmp_path / "in.jsonl"), database.address, output_table="lines")
    first, second = database.sql("SELECT a, n, CAST(deep AS TEXT), none FROM lines".replace("none", '"none"'))
    assert (first[:2], json.loads(first[2]), second) == (("x", 1), {"k": [1]}, (None, 2.5, None, None))
    frame = pd.DataFrame({"size": pd.Categorical(["S", None]), "seen": pd.to_datetime(["2020-01-02", None])})
    write_table(frame, database.address, output_table="frame")
    assert [(size, seen and str(seen)) for size, seen in database.sql("SELECT * FROM frame")] == [
        ("S", "2020-01-02 00:00:00"),
        (None, None),
    ]


@pytest.mark.parametrize("cells", [[], [None, "", None]])
def test_empty_tables_and_rows_are_kept(database, cells):
    write_table(pa.table({"a": pa.array(cells, pa.string())}), database.address, output_table="t")
    assert read_table(database.address).to_pydict() == {"a": cells}


def test_names_are_quoted(shop):
    name = 'a"; DROP TABLE customers; -- %s ? é.x'
    odd = pa.table({name: ["1"], "select": ["2"]})
    odd = odd.cast(pa.schema([field.with_metadata({DECLARED: f"{shop.engine} text"}) for field in odd.schema]))
    write_table(odd, shop.address, output_table=name)
    assert read_table(shop.address, table=name).to_pydict() == odd.to_pydict()
    assert len(read_table(shop.address, table="CUSTOMERS")) == 20


def test_a_type_from_a_file_is_never_run(shop):
    field = pa.field("a", pa.string(), metadata={DECLARED: f"{shop.engine} text); DROP TABLE customers; --"})
    try:
        write_table(pa.table([["x"]], pa.schema([field])), shop.address, output_table="t")
    except SameasError:
        assert shop.engine == "duckdb"
    assert shop.has("customers")


@only("postgres")
def test_a_narrow_type_is_not_forced_on_the_rows_of_another_table(sameas, database):
    database.sql("CREATE TABLE a AS SELECT 'Bo'::varchar(2) AS name", "CREATE TABLE b AS SELECT 'Annika' AS name")
    sameas("cluster", database.address, "--table", "a", "--table", "b", "-o", f"{database.address}#c")
    assert database.sql("SELECT name, file FROM c") == [("Bo", "postgres#a"), ("Annika", "postgres#b")]


@only("duckdb", "postgres")
def test_a_table_may_be_in_a_schema(shop):
    shop.sql("CREATE SCHEMA sales")
    write_table(pa.table({"a": [1]}), shop.address, output_table="sales.customers")
    assert shop.sql("SELECT * FROM sales.customers") == [(1,)]
    assert [len(read_table(shop.address, table=name)) for name in ("sales.customers", "customers")] == [1, 20]


def test_a_table_is_replaced_only_when_asked_and_an_input_never(sameas, shop):
    shop.sql("CREATE TABLE results AS SELECT 7 AS mine")
    command = ["cluster", shop.address, "--table", "customers", "-o", shop.address, "--output-table"]
    refused = sameas(*command, "results")
    assert (refused.code, "this table exists" in refused.err, "Comparing" in refused.err) == (2, True, False)
    assert "would overwrite the input" in sameas(*command, "Customers", "--replace").err
    assert sameas(*command, "results", "--replace", "--id", "none").code == 2
    assert shop.sql("SELECT * FROM results") == [(7,)]
    assert sameas(*command, "results", "--replace").code == 0
    assert [cluster for (cluster,) in shop.sql("SELECT cluster FROM results ORDER BY id")] == CUSTOMERS


@only("postgres")
def test_a_table_that_is_written_again_keeps_its_views(sameas, shop):
    command = ["cluster", f"{shop.address}#customers", "-o", f"{shop.address}#results", "--replace"]
    sameas(*command)
    shop.sql("CREATE VIEW counted AS SELECT count(*) FROM results", "DELETE FROM customers WHERE id = 'c01'")
    assert (sameas(*command).code, shop.sql("SELECT * FROM counted")) == (0, [(19,)])
    shop.sql("ALTER TABLE customers DROP COLUMN born")
    assert "view counted depends on" in sameas(*command).err
    assert shop.sql("SELECT * FROM counted") == [(19,)]


def test_a_write_that_fails_changes_no_table(shop):
    good = pa.table({"a": [1]})
    bad = pa.table({"a": ["\0"]} if shop.engine == "postgres" else {"a": [1], "A": [2]})
    with pytest.raises(SameasError, match="No table was changed"):
        write_table(bad, shop.address, output_table="customers", replace=True)
    with pytest.raises(SameasError, match="No table was changed"):
        write_together({f"{shop.address}#first": good, f"{shop.address}#second": bad})
    assert (len(shop.sql("SELECT * FROM customers")), shop.has("first"), shop.has("second")) == (20, False, False)


def test_reading_changes_nothing(shop, tmp_path):
    if shop.engine == "postgres":
        shop.sql("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM customers RETURNING 1' LANGUAGE sql")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for query in [
        "DELETE FROM customers RETURNING *",
        "SELECT 1; DROP TABLE customers",
        "SELECT 1) AS a; COMMIT; DROP TABLE customers; SELECT * FROM (SELECT 1",
        f"SELECT 1) AS a; COPY customers TO '{tmp_path}/copy'; SELECT * FROM (SELECT 1",
        "SELECT wipe()",
    ]:
        with pytest.raises(SameasError, match="#query: the database says"):
            read_table(shop.address, query=query)
    found = read_table(
        shop.address, query="SELECT id FROM customers WHERE id LIKE 'c2%' OR id = 'c01' ORDER BY id DESC;"
    )
    assert found["id"].to_pylist() == ["c20", "c01"]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_every_command_reads_and_writes_tables(sameas, shop, examples, tmp_path):
    at = shop.address
    files = {"visitors": "visitors", "labels": "customer-labels", "entities": "mercury/kb/entities"}
    for table, file in files.items():
        write_table(read_table(examples / f"{file}.csv"), at, output_table=table)
    shop.sql("CREATE TABLE pairs AS SELECT 'c01' AS a, 'c03' AS b", "CREATE TABLE notes AS SELECT 'Venus' AS said")

    def run(*arguments):
        ran = sameas(*arguments)
        assert ran.code == 0, ran.err
        assert SECRET not in ran.out + ran.err
        return ran.out

    run("cluster", at, "--query", "SELECT * FROM customers", "-o", f"{at}#made", "--state", tmp_path / "state")
    apart = column(run("cluster", f"{at}#customers", "--cannot-link", f"{at}#pairs"), "cluster")
    assert apart[0] != apart[2]
    run("match", at, at, "--table", "visitors", "--table", "customers", "-o", at, "--output-table", "matched")
    by_file = column(run("match", examples / "visitors.csv", examples / "customers.csv"), "match")
    assert [match or "" for (match,) in shop.sql('SELECT "match" FROM matched')] == by_file
    run("train", "cluster", at, "--table", "customers", "--labels", f"{at}#labels", "-o", tmp_path / "model.json")
    assert json.loads(run("evaluate", at, at, "--table", "labels", "--table", "made", "--json"))["b_cubed"]["f1"] == 1
    run("audit", at, "--table", "made", "-o", f"{at}#questions")
    shop.sql("""UPDATE questions SET "match" = 'no'""")
    assert "Precision: 0.000" in run("audit", "--answers", f"{at}#questions")
    run("kb", "build", at, "--table", "entities", "-o", tmp_path / "kb")
    run("kb", "update", tmp_path / "kb", at, "--query", "SELECT 'new' AS id, 'Vulcan' AS name")
    assert library.KnowledgeBase(tmp_path / "kb")["new"]["name"] == "Vulcan"
    linking = ["link", at, "--table", "notes", "--kb", tmp_path / "kb", "--threads", "1", "-o", at, "--output-table"]
    run(*linking, "names", "--column", "said")
    run(*linking, "mentions", "--text-column", "said")
    assert shop.sql("SELECT entity FROM names") == shop.sql("SELECT entity FROM mentions") == [("venus-planet",)]
    assert "--column" in sameas(*linking, "other").err
    written = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(SECRET.encode() in file.read_bytes() for file in written)


def test_python_reads_a_database_wherever_it_takes_a_path(shop, examples, caplog):
    at = shop.address
    assert library.cluster(at, table="customers")["cluster"].to_pylist() == CUSTOMERS
    result = library.Clusterer().run(at, query=["SELECT * FROM customers WHERE id < 'c11'", "SELECT 'Bo' AS name"])
    assert {name.rpartition("#")[2] for name in result.table["file"].to_pylist()} == {"query 1", "query 2"}
    assert SECRET not in str(result.table.to_pydict())
    assert len(library.Clusterer().match(examples / "visitors.csv", f"{at}#customers")) == 4
    assert library.evaluate(library.cluster(at), library.cluster([at]))["b_cubed"]["f1"] == 1
    assert len(library.KnowledgeBase.build(at)) == 20
    shop.sql("CREATE TABLE papers AS SELECT 'Ana Silva and Bo Li' AS authors, 'On moths' AS title")
    assert len(library.cluster(at, table="papers", as_="authors")) == 2
    assert SECRET not in caplog.text


@pytest.mark.parametrize(
    "spelling",
    [
        "postgresql://ana:{secret}@{host}/postgres",
        "postgres://{host}/postgres?user=ana&password={secret}",
        "postgresql+psycopg://ana:{secret}#?{secret}@{host}/postgres#customers",
        "postgresql://ana:x@{secret}@{host}/postgres",
        "postgresql://ana:1/{secret}@{host}/postgres",
        "postgresql://ana:%zz{secret}@{host}/postgres",
        "postgresql://ana:{secret} {secret}@{host}/postgres",
        "postgresql://ana:{secret}@{host}/postgres?nonsense=1",
        "postgresql://{host}/postgres?user=ana&password=a&{secret}",
        "mysql://ana:{secret}@{host}/shop",
        "host={host} password={secret}",
        "host={host} password='a {secret}'",
        "postgresql://{host}/postgres?password=a {secret}",
    ],
)
def test_a_password_is_in_no_message_or_traceback(sameas, server, examples, spelling):
    address, file = spelling.format(secret=SECRET, host=server.split("@")[1].split("/")[0]), examples / "customers.csv"
    commands = [["cluster", address], ["cluster", file, f"--model={address}"], ["kb", "build", address, "-o", file]]
    if address.startswith("postgres"):
        commands += [["cluster", file, f"-o{address}", "--output-table=t"], ["match", file, file, address], [address]]
    for command in commands:
        ran = sameas(*command)
        assert (ran.code, SECRET in ran.out + ran.err) == (2, False), ran.err
    for call in (library.cluster, library.KnowledgeBase.build, read_table, library.Clusterer, library.Resolver):
        with pytest.raises(SameasError) as raised:
            call(address)
        assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_an_address_is_no_folder_for_a_state(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SameasError, match="Name a folder"):
        library.Clusterer().run(examples / "customers.csv", state=f"postgresql://ana:{SECRET}@127.0.0.1:1/shop")
    assert not list(tmp_path.glob("postgres*"))


@only("postgres", "duckdb")
def test_stored_and_live_rows_keep_the_databases_types(sameas, shop, tmp_path):
    shop.sql(
        "CREATE TABLE firms (id uuid, name varchar(12), tags text[], wait interval, owed numeric(8, 2))",
        f"INSERT INTO firms VALUES ('{uuid.UUID(int=1)}', 'Nordic AB', ARRAY['a b', '', NULL], '3 days 01:30:00', 7.5)",
        f"INSERT INTO firms VALUES ('{uuid.UUID(int=2)}', 'Kaya', NULL, NULL, NULL)",
    )
    command = ["cluster", shop.address, "--state", tmp_path / "state", "-o", f"{shop.address}#found", "--replace"]
    adding = [*command, "--add", "--query", "SELECT * FROM firms WHERE name = 'Kaya'"]
    assert sameas(*command, "--table", "firms").code == 0
    with library.Resolver(tmp_path / "state") as resolver:
        (values,) = shop.sql("SELECT * FROM firms WHERE name = 'Nordic AB'")
        row = dict(zip(["id", "name", "tags", "wait", "owed"], values, strict=True))
        resolver.add(row)
        assert resolver.changes() == []
        resolver.add(row | {"id": uuid.UUID(int=3)})
        assert sameas(*adding).code == 0 and shop.types("found")[:5] == shop.types("firms")
        assert shop.sql("SELECT tags, wait, owed FROM found WHERE name = 'Nordic AB'") == [values[2:]] * 2
        resolver.add({"id": "web-1", "name": "Longer than twelve"})
    assert sameas(*adding).code == 0 and shop.types("found")[2:5] == shop.types("firms")[2:]
    assert shop.sql("SELECT name FROM found WHERE id = 'web-1'") == [("Longer than twelve",)]


@only("postgres")
def test_addresses_that_differ_only_in_their_parameters_stay_apart(sameas, shop):
    shop.sql("CREATE SCHEMA sales")
    other = f"{shop.address}?options=-csearch_path%3Dsales"
    assert sameas("cluster", shop.address, "--table", "customers", "-o", f"{other}#customers").code == 0
    assert (len(shop.types("customers")), len(shop.types("sales.customers"))) == (7, 9)


@only("sqlite", "duckdb")
def test_a_database_is_known_by_its_content_and_no_file_replaces_it(sameas, shop, examples, tmp_path):
    file = Path(shop.address)
    for name in ("shop.db", "shop"):
        file = file.rename(tmp_path / name)
        assert len(read_table(file)) == 20
        assert "would overwrite a database" in sameas("cluster", examples / "customers.csv", "--report", file).err
    (tmp_path / "shop.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
    for read, given in ((read_table, tmp_path / "shop.gz"), (read_file, file)):
        with pytest.raises(SameasError, match="cannot be uploaded, piped or compressed"):
            read(given)


@only("duckdb")
def test_a_view_cannot_read_other_files(database, examples):
    database.sql(f"CREATE VIEW v AS FROM read_text('{examples}/customers.csv')")
    with pytest.raises(SameasError, match="disabled"):
        read_table(database.address)


@only("sqlite")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("DB", "not clear which table to read. Its tables are 'customers', 'other'"),
        ("DB --table none", "there is no table 'none'"),
        ("DB --table a --query b", "either --table or --query"),
        ("DB DB --table a --table b --table c", "once for each in their order"),
        ("DB#other -o DB", "say which table to write"),
        ("DB#other -o out.csv --output-table t", "--output-table goes with -o DATABASE"),
        ("DB#other --merged DB#t --doubtful DB#T", "two results would be written there"),
        ("DB#other --spark-master local", "on Spark, the commands take files"),
        ("missing.sqlite", "there is no such file"),
        ("text.sqlite", "file is not a database"),
        ("text.csv --table t", "--table goes with a SQLite or DuckDB file"),
    ],
)
def test_mistakes_are_explained(sameas, shop, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    shop.sql("CREATE TABLE other (a)")
    Path("text.sqlite").write_text("name\n" + "Ana\n" * 200)
    ran = sameas("cluster", *(word.replace("DB", shop.address) for word in arguments.split()))
    assert ran.code == 2
    assert message in ran.err
    assert not Path("missing.sqlite").exists()
