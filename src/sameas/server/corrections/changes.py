"""A change to a text's mentions. It names only those that it touches, so that tabs do not overwrite each other."""

from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

Mention = dict[str, Any]
"""`start` and `end`. A labelled one has `entity`, which is None for NIL, and may have `name` and `description`."""


class _Mention(BaseModel):
    start: int = Field(ge=0)
    end: int
    entity: str | None = None
    name: str | None = None
    description: str | None = None


class Change(BaseModel):
    text: str
    before: list[_Mention] | None
    """The touched mentions, as the sender saw them. None adds a whole text."""
    after: list[_Mention] | None
    """None forgets the whole text."""
    found: list[_Mention] | None = None
    """The linker's own spans. A text starts from them, and has no corrections when it is back at them."""

    @model_validator(mode="after")
    def _check_spans(self) -> Self:
        for mentions in (self.before, self.after, self.found):
            if not all(one.start < one.end <= len(self.text) for one in mentions or ()):
                raise ValueError("a span is empty or outside the text")
        return self

    def applied_to(self, stored: list[Mention] | None) -> tuple[list[Mention] | None, bool]:
        """The mentions to store, and whether all was applied. What the sender had not seen is never overruled."""
        before, after, found = (
            {(one.start, one.end): one.model_dump(exclude_unset=True) for one in mentions or ()}
            for mentions in (self.before, self.after, self.found)
        )
        current = found if stored is None else {(one["start"], one["end"]): one for one in stored}
        unseen = {span: one for span, one in current.items() if "entity" in one and one != before.get(span)}
        if self.after is None:
            return (stored, False) if unseen else (None, True)
        unmarked = before.keys() - current.keys() if stored is not None else set()
        labelled = _covered(self.text, unseen)
        put = {span: one for span, one in after.items() if span not in unmarked and labelled.find(1, *span) < 0}
        replaced = _covered(self.text, put)
        merged = {span: one for span, one in current.items() if span not in before and replaced.find(1, *span) < 0}
        merged |= put | unseen
        is_whole = all(merged.get(span) == after.get(span) for span in before.keys() | after.keys())
        is_corrected = self.found is None or merged != found
        return [merged[span] for span in sorted(merged)] if is_corrected else None, is_whole


def _covered(text: str, mentions: dict[tuple[int, int], Mention]) -> bytearray:
    covered = bytearray(len(text))
    for start, end in mentions:
        covered[start:end] = b"\1" * (end - start)
    return covered
