from sameas.linking.wiki.prose import like_prose

KB = {"Ada_Byron", "Alan_Turing", "South_Africa", "Africa"}


def labels(id, text, links):
    mentions = [{"start": (at := text.index(name)), "end": at + len(name), "entity": entity} for name, entity in links]
    [document] = like_prose([{"id": id, "text": text, "mentions": mentions}], KB)
    return [(m["start"], text[m["start"] : m["end"]], m["entity"]) for m in document["mentions"]]


def test_a_surname_that_stands_alone_gets_the_label_of_the_full_name():
    text = "Turing. Alan Turing met Jo Bloggs. The Turing Award, John Turing, and then Turing and Bloggs."
    assert labels("Note", text, [("Alan Turing", "Alan_Turing"), ("Jo Bloggs", None)]) == [
        (8, "Alan Turing", "Alan_Turing"),
        (24, "Jo Bloggs", None),
        (75, "Turing", "Alan_Turing"),
        (86, "Bloggs", None),
    ]


def test_a_page_names_its_subject_and_a_title_is_no_surname():
    text = "Ada Byron saw South Africa. Of Africa, Byron said little."
    assert labels("Ada_Byron", text, [("South Africa", "South_Africa")]) == [
        (0, "Ada Byron", "Ada_Byron"),
        (14, "South Africa", "South_Africa"),
        (39, "Byron", "Ada_Byron"),
    ]
