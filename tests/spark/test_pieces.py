"""What tasks compute, without starting Spark."""

import pickle
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

pytest.importorskip("pyspark")

from benchmarks.clustering.people import people
from sameas import AuthorClusterer
from sameas.clustering.domains.records.domain import RecordDomain, RecordOptions
from sameas.clustering.domains.records.encoding.encoder import encode
from sameas.clustering.domains.records.pairs import distinct_pairs
from sameas.clustering.rows import gather_rows
from sameas.evaluation.clusters import b_cubed
from sameas.spark.authors.tasks import FirstPass, SecondPass
from sameas.spark.exchange import _bucket_tables, in_blocks, packed
from sameas.spark.frames import cut_into_pieces
from sameas.spark.records.forms import Readings
from sameas.spark.records.frequencies import Frequencies, Terms
from sameas.spark.records.neighbours import addresses, neighbouring, postings
from sameas.spark.records.screen import Screen
from tests.clustering.domains.authors.libraries import laboratories


def readings_of(rows):
    return Readings.chosen(RecordDomain(rows, RecordOptions()), rows, False)


@pytest.mark.parametrize("batch_size", [1, 3, 100])
def test_pieces_keep_units_whole_where_they_fit(batch_size):
    table = pa.table({"unit": [1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4]})
    pieces = [piece["unit"].to_pylist() for piece in cut_into_pieces(table.to_batches(batch_size), "unit", 4)]
    assert pieces == [[1, 1], [2, 2, 2], [3, 3, 3, 3], [3, 3, 4]]


def test_the_sample_decides_how_every_task_reads_dates():
    sample = gather_rows({"t": pa.table({"born": [f"{day}/03/1990" for day in range(10, 30)]})})
    month_first = gather_rows({"t": pa.table({"born": [f"03/{day}/1990" for day in range(10, 30)]})})
    unclear = gather_rows({"t": pa.table({"born": ["01/02/1990"]})})
    readings = [pickle.loads(pickle.dumps(readings_of(rows))) for rows in (sample, month_first)]
    assert [one.fields[0].forms(unclear).to_pylist() for one in readings] == [["19900201"], ["19900102"]]


@pytest.fixture(scope="module")
def counted_in_parts():
    table, gold = people(900)
    rows = gather_rows({"t": table})
    readings = readings_of(rows)
    forms = pa.table({name: one.forms(rows) for name, one in zip(readings.names, readings.fields, strict=True)})

    def terms(start, stop, counter=None):
        fields = readings.as_fields(forms[start:stop])
        records, record_of_row = encode(fields, np.arange(stop - start), counter)
        return Terms(fields, records), record_of_row

    tallies = pa.concat_tables(terms(start, start + 300)[0].tally() for start in (0, 300, 600))
    sums = tallies.group_by("term").aggregate([("times", "sum")]).sort_by("term")
    term, times = sums["term"].to_numpy(), sums["times_sum"].to_numpy()
    return terms, Frequencies(term[times > 1], times[times > 1], 900, True), gold


def test_a_part_has_the_rarities_of_the_whole(counted_in_parts):
    terms, frequencies, _ = counted_in_parts
    (whole, whole_rows), (part, part_rows) = terms(0, 900), terms(0, 50)

    def of_cells(records, rows):
        return np.where(records.cells[rows] < 0, 0, records.value_rarity[records.cells[rows]])

    expected = of_cells(whole.records, whole_rows[:50])
    assert np.array_equal(of_cells(terms(0, 50, frequencies.counts)[0].records, part_rows), expected)
    assert not np.array_equal(of_cells(part.records, part_rows), expected)


def test_duplicates_meet_under_their_keys(counted_in_parts):
    terms, frequencies, gold = counted_in_parts
    whole, record_of_row = terms(0, 900)
    person = gold[np.argsort(record_of_row)]
    posted = postings(whole, frequencies)
    shard, home = addresses(posted, 1000)
    every, fewer = (posted.record[np.array(neighbouring(shard, posted.place, one))] for one in (0 * home, home))
    first, second = distinct_pairs(*fewer)
    sizes = np.bincount(gold)
    assert (person[first] == person[second]).sum() > 0.99 * (sizes * (sizes - 1) // 2).sum()
    assert len(first) < 20 * len(gold)
    assert np.array_equal(distinct_pairs(*every), (first, second)) and fewer.size < every.size


def test_the_screen_passes_matches_and_few_others_and_all_pairs_if_it_has_seen_few_matches():
    table, gold = people(20_000)
    order = np.argsort(gold)
    first, second = (np.concatenate(ends) for ends in ([order[:-2]] * 2, [order[1:-1], order[2:]]))
    scores, seen = np.where(gold[first] == gold[second], 20.0, -20.0), gold[first] % 2 == 0
    passes = Screen.fit(table, first[seen], second[seen], scores[seen]).passes(table, first[~seen], second[~seen])
    assert passes[scores[~seen] > 0].mean() > 0.999 and passes[scores[~seen] < 0].mean() < 0.02
    assert Screen.fit(table, first[:500], second[:500], scores[:500]).passes(table, first, second).all()


def test_blocks_make_up_their_buckets_and_a_large_one_is_cut():
    hashes = np.array([0, 1, -3, 4, 3, 6, 9, 12])
    blocks = [(bucket, packed(pa.table({"hash": hashes[rows]}))) for bucket, rows in in_blocks(hashes, 3, 2)]
    batches = pa.table(list(zip(*blocks, strict=True)), ["bucket", "block"]).to_batches(3)
    assert [table["hash"].to_pylist() for table in _bucket_tables(batches, 4)] == [[0, -3, 3, 6], [9, 12], [1, 4]]


def test_a_long_text_has_a_key_for_each_word():
    words = [f"w{first}{second}" for first in "abcd" for second in "klmnp"]
    rows = gather_rows({"t": pa.table({"text": [" ".join(words), " ".join([*words, "x"]), " ".join(words[:3])]})})
    readings = readings_of(rows)
    fields = readings.as_fields(pa.table({readings.names[0]: readings.fields[0].forms(rows)}))
    records, record_of_row = encode(fields, np.arange(3))
    terms = Terms(fields, records)
    tally = terms.tally().sort_by("term")
    posted = postings(terms, Frequencies(tally["term"].to_numpy(), tally["times"].to_numpy(), 3, True))
    assert (posted.record == record_of_row[0]).sum() == len(words)


def test_two_passes_over_a_piece_find_the_people_of_one_machine():
    alone = AuthorClusterer().run(laboratories(40)[0])
    passes, numbers = alone.found.passes, np.arange(len(alone.clusters))
    shared = (SimpleNamespace(value=passes.statistics), passes.settings)
    piece = passes.mentions.append_column("item", [numbers]).append_column("part", passes.mentions["block"])
    noted = FirstPass.run(*shared, piece).to_pylist()
    notes = [[one["note"] for one in noted if one["paper"] == paper] for paper in piece["paper"].to_pylist()]
    found = SecondPass.run(*shared, piece.append_column("notes", [notes]))
    assert noted and b_cubed(alone.clusters, found["cluster"].to_numpy()).f1 == 1
    assert np.array_equal(found["confidence"].to_numpy(), alone.confidence)
