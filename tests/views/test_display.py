import copy
import json
from html.parser import HTMLParser

import pyarrow as pa

from sameas import Clusterer, KnowledgeBase, Linker

MARKUP = '<img src=x onerror="alert(1)"></script>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not {"src", "href", "onerror"} & dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


def test_a_linked_document_shows_its_reasons_and_is_still_a_dict():
    linked = Linker().link(f"🎉 Paris, Texas {MARKUP} \ud83d")
    page = Page(linked._repr_html_().encode().decode())
    assert f"🎉 Paris, Texas {MARKUP}" in page.text
    assert "town in Texas, United States, 4717560" in page.text
    assert "Paris is in Texas" in page.text
    assert "script" not in page.tags
    assert type(copy.deepcopy(linked)) is dict
    assert json.loads(json.dumps(linked)) == linked


def test_a_saved_page_keeps_text_as_text_and_holds_no_other_keys(tmp_path):
    kb = KnowledgeBase.build(pa.table({"id": [MARKUP], "name": ["Thunder"], "description": [MARKUP]}))
    linked = Linker(kb).link({"id": MARKUP, "text": f"Thunder {MARKUP}", "note": "private"})
    linked.save_html(tmp_path / "links.html")
    saved = (tmp_path / "links.html").read_text(encoding="utf-8")
    assert Page(saved).tags.count("script") == 2
    assert "private" not in saved
    assert Page(linked._repr_html_()).text.count(MARKUP) == 3


def test_clusters_and_explanations_keep_text_as_text():
    names = [f"Ana Reyes {MARKUP}", f"Ana Reyes {MARKUP}", "Tova Brandt"]
    result = Clusterer().run(pa.table({"id": [MARKUP, "b", "c"], MARKUP: names}))
    summary = Page(result._repr_html_()).text
    assert "3 rows2 clusters1 duplicates" in summary
    assert summary.count(MARKUP) == 4
    assert "were joined" in Page(result.explain(MARKUP, "b")._repr_html_()).text


def test_the_commands_write_pages(sameas, examples, tmp_path):
    assert sameas("link", "--text", "Paris, Texas", "-o", tmp_path / "links.html").code == 0
    assert "town in Texas" in Page((tmp_path / "links.html").read_text(encoding="utf-8")).text
    assert sameas("cluster", examples / "customers.csv", "--summary", tmp_path / "clusters.html").code == 0
    assert "Lindq<mark>u</mark>ist" in (tmp_path / "clusters.html").read_text(encoding="utf-8")
