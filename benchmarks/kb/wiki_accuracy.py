"""The linker that the Simple English Wikipedia of 2007 trains for itself: on its held-out pages and on other text.

The news is a test set. Choose settings with --no-test.
"""

from benchmarks.common import OUT, argument_parser, print_header, print_row
from benchmarks.kb.wiki_development import english_paragraphs, labeller, reuters
from benchmarks.kb.wiki_memory import DUMP
from sameas import KnowledgeBase, Linker
from sameas.formats.corpora.reading import read_documents
from sameas.linking.wiki.report import compare


def print_scores(name, scores):
    for kind, score in scores.items():
        ours, common = score["accuracy"], score["commonest_sense"]
        removed = f"{(ours - common) / (1 - common):.0%}" if common < 1 else ""
        print_row(name, kind, f"{score['mentions']:,}", f"{100 * ours:.1f}", f"{100 * common:.1f}", removed)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--no-test", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="chooses the held-out pages")
    given = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    kb = KnowledgeBase.build(given.data / DUMP, path=OUT / "simple.kb", replace=True, seed=given.seed)
    print_header("text", "mentions", "count", "accuracy", "commonest sense", "errors removed")
    print_scores("held-out pages", kb.info()["linker"]["held_out"])
    label = labeller(given.data / DUMP, kb)
    print_scores("English paragraphs", compare(Linker(kb), english_paragraphs(given.data, label)))
    print_scores("Reuters", compare(Linker(kb), reuters(given.data, label)))
    if not given.no_test:
        print_scores("news", compare(Linker(kb), read_documents(given.data / "wiki" / "news.jsonl.gz")))


if __name__ == "__main__":
    main()
