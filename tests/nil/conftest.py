import re

import pytest

from sameas import cluster_nil


def _document(marked):
    """[Name] is NIL, [Name:PER] has a type, and [Name=id] is linked."""
    text, mentions = "", []
    for place, part in enumerate(re.split(r"\[(.*?)\]", marked)):
        if place % 2:
            part, _, entity = part.partition("=")
            part, _, type = part.partition(":")
            mention = {"start": len(text), "end": len(text) + len(part), "entity": entity or None}
            mentions.append(mention | ({"type": type} if type else {}))
        text += part
    return {"text": text, "mentions": mentions}


@pytest.fixture
def linked():
    return lambda *texts: [_document(text) for text in texts]


@pytest.fixture
def groups(linked):
    """A letter for each NIL mention's cluster, from "a", and a space between documents."""

    def run(*texts, **options):
        letters = {}
        return " ".join(
            "".join(
                letters.setdefault(one["cluster"], chr(ord("a") + len(letters)))
                for one in document["mentions"]
                if one["entity"] is None
            )
            for document in cluster_nil(linked(*texts), **options).documents
        )

    return run
