"""B³ F1 of clustering alone: the gold says which mentions are NIL. One setting serves every row.

python -m benchmarks.nil.accuracy
"""

from benchmarks.common import argument_parser, print_header, print_row
from benchmarks.nil.sets import tac_documents
from sameas import cluster_nil
from sameas.evaluation.clusters import b_cubed, numbered
from sameas.formats.corpora.nif import read_nif
from sameas.formats.storage.files import read_text

_SEEN = ("start", "end", "type")


def scores(documents: list[dict]) -> list[float]:
    """By the sampler, by string, ignoring case, and merging nothing. Linked mentions keep their entity, as context."""
    given = [
        {
            "text": document["text"],
            "mentions": [
                {"entity": one.get("entity")} | {key: one[key] for key in _SEEN if key in one}
                for one in document["mentions"]
            ],
        }
        for document in documents
    ]
    mentions = [one for document in documents for one in document["mentions"]]
    scored = [place for place, one in enumerate(mentions) if one.get("cluster")]
    answers = [cluster_nil(given, rule=rule).documents for rule in ("sampler", "string")]
    labels = [[one.get("cluster") for document in answer for one in document["mentions"]] for answer in answers]
    labels.append(
        [document["text"][one["start"] : one["end"]].lower() for document in given for one in document["mentions"]]
    )
    gold = numbered(mentions[place]["cluster"] for place in scored)
    return [b_cubed(gold, numbered(row[place] for place in scored)).f1 for row in (*labels, range(len(mentions)))]


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_header("set", "sampler", "by string", "by string, ignoring case", "merging nothing")
    for marked, label in ((False, "names as plain text"), (True, "names as typed mentions")):
        years = {year: scores(tac_documents(data, year, marked)) for year in (2011, 2012)}
        for year, row in (years | {"mean": [sum(pair) / 2 for pair in zip(*years.values(), strict=True)]}).items():
            print_row(f"TAC {year}, {label}", *(f"{score:.3f}" for score in row))
    reuters = read_nif(read_text(data / "formats" / "nif" / "Reuters-128.ttl"), "Reuters-128")
    print_row("Reuters-128", *(f"{score:.3f}" for score in scores(reuters)))


if __name__ == "__main__":
    main()
