import csv
import gzip
import io
import os
import time
from typing import get_args
from urllib.parse import unquote

import openpyxl
import pytest

from sameas.server.access import Access
from sameas.server.review.folder import Folder, Options
from sameas.server.review.session import Session
from sameas.server.review.stage import Stage
from sameas.server.routes.review import Download


class Review:
    """A client of one review. Rows are numbered from 0, so the customer c13 is row 12."""

    def __init__(self, client, id):
        self.client, self.id, self.path = client, id, f"/page/reviews/{id}"

    @classmethod
    def upload(cls, client, content, **options):
        response = client.post("/page/reviews", content=content, params=options)
        assert response.status_code == 202, response.text
        return cls(client, response.json()["id"])

    def settled(self):
        while (status := self.client.get(self.path).json())["state"] == "running":
            time.sleep(0.05)
        return status

    def get(self, path, **query):
        return self.client.get(f"{self.path}/{path}", params=query)

    def post(self, path, **body):
        return self.client.post(f"{self.path}/{path}", json={"revision": self.settled()["revision"]} | body)

    def decide(self, action, row, *rows):
        return self.post("decisions", action=action, row=row, rows=rows)

    def mates(self, row):
        self.settled()
        return sorted(line["id"] for line in self.get(f"rows/{row}").json()["rows"])


@pytest.fixture(scope="module")
def customers(examples):
    return (examples / "customers.csv").read_bytes()


@pytest.fixture(scope="module")
def opened(client, customers):
    return Review.upload(client, customers, name="customers.csv")


@pytest.fixture
def review(opened):
    assert opened.settled()["state"] == "ready"
    yield opened
    while opened.settled()["decisions"]:
        opened.post("undo")


def test_the_doubtful_come_first_with_differences_and_evidence(client, customers):
    review = Review.upload(client, customers, name="customers.csv", strictness=4)  # which leaves some in doubt
    review.settled()
    listed = review.get("clusters").json()["clusters"]
    confidences = [cluster["confidence"] for cluster in listed]
    assert len(set(confidences)) > 1
    assert confidences[0] < confidences[-1]
    assert review.get("clusters", offset=2, limit=2).json()["clusters"] == listed[2:4]
    assert [one["size"] for one in review.get("clusters", show="all", search="ALDER tomasz").json()["clusters"]] == [1]

    cluster = review.get("rows/7").json()
    assert cluster["rows"][1]["cells"][cluster["columns"].index("town")] == ["", "Glasgow"]
    evidence = review.get("evidence", first=7, second=10).json()
    assert sum(item["weight"] for item in evidence["evidence"]) == pytest.approx(evidence["score"], abs=0.01)
    assert {item["about"]: item["finding"] for item in evidence["evidence"]}["email"] == "same"


def test_confirm_split_merge_and_undo(review):
    before = review.get("clusters", show="all").json()
    assert review.decide("confirm", 0, 5).json()["reviewed"] == 1
    assert [other["parted"] for other in review.get("rows/0", also=5).json()["nearby"]][0]
    review.decide("split", 0, 12)
    assert (review.mates(0), review.mates(12)) == (["c01", "c03"], ["c13"])
    review.decide("merge", 12, 4)
    assert review.mates(12) == ["c05", "c07", "c13"]
    assert review.get("clusters", show="reviewed").json()["total"] == 2
    assert [review.post("undo").json()["action"] for _ in range(3)] == ["merge", "split", "confirm"]
    assert review.get("clusters", show="all").json() == before
    assert review.post("undo").status_code == 409


@pytest.mark.parametrize(
    ("decision", "status"),
    [(("split", 0), 400), (("split", 0, 0, 2, 12), 400), (("split", 0, 5), 400), (("merge", 0, 2), 400)]
    + [(("confirm", 0, 2), 400), (("confirm", 20), 404), (("merge", 0, -1), 404), (("drop", 0), 400)],
)
def test_a_senseless_decision_changes_nothing(review, decision, status):
    assert review.decide(*decision).status_code == status
    assert review.settled()["decisions"] == 0


def test_a_decision_on_an_outdated_view_is_refused(review):
    seen = review.settled()["revision"]
    review.decide("split", 0, 12)
    assert review.post("decisions", action="confirm", row=0, revision=seen).status_code == 409


def test_the_next_run_obeys_decisions_and_undo_reaches_back_past_it(review):
    review.post("runs", retrain=True)
    assert "no decisions" in review.settled()["error"]
    review.decide("split", 0, 12)
    review.decide("merge", 9, 11)
    untrained = review.get("downloads/model.json").json()
    review.post("runs", retrain=True)
    assert (review.settled()["obeyed"], review.settled()["trained"]) == (2, True)
    assert review.get("downloads/model.json").json() != untrained
    assert review.get("evidence", first=9, second=11).json()["joined"]
    assert review.mates(12) == ["c13"]
    review.post("runs")
    assert review.post("undo").json()["stale"]
    assert (review.mates(9), review.mates(12)) == (["c10"], ["c13"])


def test_the_downloads_hold_the_decisions(review, sameas, examples, tmp_path):
    review.decide("merge", 9, 11)
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(review.get("downloads/clustered.csv").text[1:]))}
    assert rows["c10"]["cluster"] == rows["c12"]["cluster"]
    assert [rows[id]["reviewed"] for id in ("c10", "c01")] == ["true", "false"]
    assert review.get("downloads/merged.csv").text.count("Sam Whitfield") == 1
    (tmp_path / "decisions.json").write_bytes(review.get("downloads/decisions.json").content)
    rerun = sameas("cluster", examples / "customers.csv", "--decisions", tmp_path / "decisions.json").out
    assert len({row["cluster"] for row in csv.DictReader(io.StringIO(rerun)) if row["name"] == "Sam Whitfield"}) == 1


def test_downloaded_decisions_can_be_added_again(review):
    review.decide("split", 0, 12)
    saved = review.get("downloads/decisions.json").content
    review.post("undo")
    assert review.client.post(f"{review.path}/imports", content=saved).status_code == 202
    assert review.mates(12) == ["c13"]


def test_a_review_survives_a_restart_and_never_blocks_linking(serving, customers, tmp_path):
    with serving(data=tmp_path) as client:
        review = Review.upload(client, customers)
        assert client.get("/api/health").json()["status"] == "ok"
        assert client.post("/api/link", json={"text": "Rome"}).json()["mentions"]
        assert review.get("clusters").status_code == 409
        review.decide("split", 0, 12)
        review.post("runs")
        review.decide("merge", 9, 11)
        assert (tmp_path / review.id / "decisions.json").read_text().count('"action"') == 2
        before = review.get("clusters", show="all").json()
    with serving(data=tmp_path) as client:
        assert [listed["id"] for listed in client.get("/page/reviews").json()["reviews"]] == [review.id]
        review = Review(client, review.id)
        assert review.settled()["decisions"] == 2
        assert review.get("clusters", show="all").json() == before
        assert Review.upload(client, customers, ignore="nothing").settled()["state"] == "failed"
        (tmp_path / review.id / "review.json").write_text("{")
        assert client.get(review.path).status_code == 409
        assert [listed["has_decisions"] for listed in client.get("/page/reviews").json()["reviews"]] == [True]
        assert review.get("downloads/decisions.json").text.count('"action"') == 2
        assert client.delete(review.path).status_code == 204
        assert client.get(review.path).status_code == 404
    assert not list(tmp_path.iterdir())


def test_names_and_cells_stay_text(serving, tmp_path):
    table = 'id,source,=name\n007,a,=1+1\n007,a,"@SUM(A1)"\n'
    with serving(data=tmp_path / "data") as client:
        review = Review.upload(client, table, name='../é"\r\nSet-Cookie: a.csv', distinct_within="source")
        assert "ids repeat" in review.settled()["warnings"][0]
        assert "one source" in review.decide("merge", 0, 1).json()["error"]
        download = review.get("downloads/clustered.csv")
        workbook = openpyxl.load_workbook(io.BytesIO(review.get("downloads/clustered.xlsx").content))
        assert review.get("downloads/review.json").status_code == 400
    assert [line.split(",")[2] for line in download.text.splitlines()] == ["'=name", "'=1+1", "'@SUM(A1)"]
    assert [(cell.value, cell.data_type) for cell in workbook.active[2][:3:2]] == [("007", "s"), ("=1+1", "s")]
    assert unquote(download.headers["content-disposition"]).endswith("''_é_Set-Cookie_ a-clustered.csv")
    assert [path.name for path in tmp_path.glob("**/*.csv")] == ["table.csv"]


def test_csv_downloads_guard_formulas_and_spare_phones_and_numbers(client):
    cells = {"=1+1": "'=1+1", "-2+A1": "'-2+A1", "+44 20 7946 0112": "+44 20 7946 0112", "-3.5": "-3.5"}
    table = "id,name,note\n" + "".join(
        f"{n},{name},{cell}\n" for n, (name, cell) in enumerate(zip("ABCD", cells, strict=True))
    )
    review = Review.upload(client, table)
    assert review.settled()["state"] == "ready"
    for name in ("clustered.csv", "merged.csv"):
        rows = csv.DictReader(io.StringIO(review.get(f"downloads/{name}").text))
        assert {row["note"] for row in rows} == set(cells.values())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_review_on_disk_is_private_even_in_a_shared_folder(serving, customers, tmp_path):
    def modes():
        return {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}

    tmp_path.chmod(0o777)
    with serving(data=tmp_path) as client:
        review = Review.upload(client, customers)
        assert modes()["table.csv"] == 0o600
        review.decide("merge", 9, 11)
        assert modes()["decisions.json"] == 0o600
        (tmp_path / review.id).chmod(0o755)
        review.post("runs", retrain=True)
        assert review.settled()["trained"]
        files = ["table.csv", "review.json", "decisions.json", "model.json", "lock"]
        assert modes() == {review.id: 0o700} | dict.fromkeys(files, 0o600)


@pytest.mark.parametrize(("table", "rows"), [("id\n7\n", 1), ('{"who": {"name": "Ana"}, "n": [1]}\n' * 2, 2)])
def test_tiny_and_nested_tables_open(tmp_path, table, rows):
    folder, options = Folder(tmp_path), Options(name="table")
    folder.table_files(options)[options.name].write_text(table)
    session = Session(folder, Stage(), 1)
    session.open(options)
    assert session.summary()["rows"] == rows
    assert session.listing("all", "", 0, 50)["total"] == 1
    assert session.listing("all", "nobody", 0, 50)["total"] == 0
    for name in get_args(Download):
        assert name.startswith("matched") or session.download(name)


def test_a_table_that_cannot_be_read_is_explained_and_not_kept(serving, tmp_path):
    with serving(data=tmp_path, access=Access(upload_bytes=1000)) as client:
        error = Review.upload(client, b"%PDF-1.7", name="report.pdf").settled()["error"]
        assert error.startswith("report.pdf: this is a PDF")
        assert "empty" in client.post("/page/reviews", content=b"").json()["error"]
        assert client.post("/page/reviews", content=gzip.compress(b"a\n" * 6000)).status_code == 413
    assert not list(tmp_path.iterdir())
