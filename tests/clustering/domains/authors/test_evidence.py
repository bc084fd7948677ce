"""The kernels against plain versions."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.clustering.domains.authors.encoding.mentions import describe_rows
from sameas.clustering.domains.authors.encoding.name_keys import name_from_text, name_key
from sameas.clustering.domains.authors.encoding.names import read_names
from sameas.clustering.domains.authors.evidence.model import BUILT_IN
from sameas.clustering.domains.authors.evidence.scoring import FEATURES, INCOMPATIBLE, lay_out, log_odds
from sameas.clustering.domains.authors.evidence.statistics import Statistics, text_tokens
from sameas.clustering.domains.authors.sampling.partition import START, arrange, cluster_partition
from sameas.clustering.domains.authors.sampling.rounds import keep_compatible
from sameas.formats.arrays import encoded, from_numpy
from sameas.text.person_names import compatible, parse_name
from tests.clustering.domains.authors.libraries import laboratories, table_of

NAMES = "X. Li|X. M. Li|Xiaoming Li|Xiao-Ming Li|Xiao Ming Li|Xiao Li|Xu Li|J. Li|Jim Li|James A. Li|James B. Li Jr."
NAMES += "|Xi. Li|Xavier Li|Xi Li|X.-M. Li|Xu-Wei Li|Xun Wei Li|J.-P. Li|Jean-Pierre Li|Jan-Olaf Li|J. B. Li Sr.|Ja. Li"


def arranged_from(table):
    mentions = describe_rows(table)
    statistics = Statistics.fit(mentions)
    return arrange(mentions, statistics), statistics


WORDS = "Dr|Gen|Jr|Md|Van|Di|J.|M.|Mina|Xiao-Ming|Al-Khatib|Jürgen|Schaefer|Weiß|Ii|Junior|Dr-Ing|de|PARK|Park,|"


@settings(max_examples=100, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS.split("|")), max_size=4).map(" ".join), max_size=30))
def test_names_read_in_bulk_are_those_read_one_by_one(written):
    names, expected = read_names(pa.array(written, pa.string())), [parse_name(text) for text in written]
    assert [name_from_text(text) for text in names.texts.to_pylist()] == expected
    assert names.keys.tolist() == [name_key(name) for name in expected]


def test_word_features_of_merged_groups():
    arranged, statistics = arranged_from(laboratories(3, papers=40)[0])
    mentions, singles = arranged.mentions, arranged.groups
    labels = singles.of_any_mention(singles.mentions.name) * 3 + np.minimum(np.arange(len(singles)) % 20, 2)
    groups = singles.merged(encoded(from_numpy(labels))[0])
    profiles, words = lay_out(groups, np.array(BUILT_IN))[0], text_tokens(mentions, "words")
    bags = [Counter(words.take(np.flatnonzero(groups.of_mention == group)).values) for group in range(len(groups))]
    weight = {word: (statistics.idf(np.array([word]))[0] / 10) ** 2 for bag in bags for word in bag}

    compared = 0
    for a, b in combinations(range(len(groups)), 2):
        if (score := log_odds(profiles, a, b)) == INCOMPATIBLE:
            continue
        found, both = dict(zip(FEATURES, profiles.features, strict=True)), bags[a].keys() & bags[b].keys()
        masses = [sum(weight[word] * count for word, count in bags[group].items()) for group in (a, b)]
        cosine = (
            sum(weight[word] * math.sqrt(bags[a][word] * bags[b][word]) for word in both) / math.prod(masses) ** 0.5
        )
        assert found["title words: shared"] == pytest.approx(math.log1p(2 * sum(map(weight.get, both))), abs=1e-4)
        assert found["title words: overlap"] == pytest.approx(math.sqrt(cosine), abs=1e-4)
        assert score == pytest.approx(np.dot(BUILT_IN, profiles.features), abs=1e-3)
        assert score == pytest.approx(log_odds(profiles, b, a), abs=1e-4)
        compared += 1
    assert compared > 50


def test_exactly_the_compatible_names_may_join():
    arranged, _ = arranged_from(table_of("name", *zip(NAMES.split("|"))))
    profiles = lay_out(arranged.groups, np.array(BUILT_IN))[0]
    names = [name_from_text(text) for text in arranged.mentions["name"].to_pylist()]
    for a, b in combinations(range(len(names)), 2):
        assert (log_odds(profiles, a, b) != INCOMPATIBLE) == compatible(names[a], names[b])


def test_a_missed_veto_is_mended():
    arranged, _ = arranged_from(table_of("name", ("M. Park",), ("Mina Park",), ("Minho Park",)))
    profiles = lay_out(arranged.groups, np.array(BUILT_IN))[0]
    assert arranged.order.tolist() == [0, 1, 2]
    assert keep_compatible(profiles, np.zeros(3, int), np.array([5.0, 1.0, 2.0])).tolist() == [0, 1, 0]


def test_the_groups_to_start_from_are_kept():
    mentions = describe_rows(laboratories(130)[0])
    statistics = Statistics.fit(mentions)
    result = cluster_partition(mentions, statistics)
    together = cluster_partition(mentions.append_column(START, [np.zeros(len(mentions), np.int64)]), statistics)
    assert len(together["person"].unique()) == len(mentions["block"].unique()) < len(result["person"].unique())
