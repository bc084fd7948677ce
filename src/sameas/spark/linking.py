"""Linking a DataFrame of documents, or a column of names."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import ArrayType, StringType, StructField, StructType

from sameas.errors import SameasError
from sameas.formats.documents.io import checked
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.frames import with_columns
from sameas.formats.tables.layout import find_column, free_name
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.inputs import columns
from sameas.linking.linker import CLUSTER_KEYS, Linker
from sameas.spark.frames import by_position, check_frame
from sameas.spark.shipping import Shipped, received, ship
from sameas.text.messages import some_of

_SPAN = {"start": pa.int64(), "end": pa.int64(), "text": pa.string(), "entity": pa.string()}
_ANSWER = _SPAN | {
    **{"name": pa.string(), "confidence": pa.float64(), "nil_probability": pa.float64()},
    "candidates": pa.list_(pa.struct({"entity": pa.string(), "name": pa.string(), "probability": pa.float64()})),
    "focus": pa.list_(pa.struct(_SPAN | {"weight": pa.float64(), "support": pa.float64(), "edge": pa.string()})),
    "description": pa.string(),
}
_DOCUMENTS_AT_ONCE = 200


def _own_fields(frame: DataFrame) -> list[StructField]:
    """What the given mentions hold beside what the linker writes."""
    if "mentions" not in frame.columns:
        return []
    kind = frame.schema["mentions"].dataType
    element = kind.elementType if isinstance(kind, ArrayType) else None
    if not isinstance(element, StructType) or not {"start", "end"} <= set(element.names):
        raise SameasError(
            f"The column 'mentions' is {kind.simpleString()}, not an array of structs with start and end. "
            "Convert it, or drop it to have the names found."
        )
    return [field for field in element.fields if field.name not in (*_ANSWER, *CLUSTER_KEYS)]


def _linked(shipped: Shipped, batch: pa.RecordBatch, text: str, own: list[str]) -> pa.RecordBatch:
    linker, names = received(shipped), batch.schema.names
    given = {key: batch[name].to_pylist() for key, name in (("id", "id"), ("mentions", "mentions")) if name in names}
    mentions = []
    for row, content in enumerate(batch[text].to_pylist()):
        document = {key: values[row] for key, values in given.items() if values[row] is not None}
        mentions.append(linker.link(checked(document | {"text": content or ""}, "The DataFrame", False))["mentions"])
    fields = _ANSWER | {name: batch["mentions"].type.value_type.field(name).type for name in own}
    answers = pa.array(mentions, pa.list_(pa.struct(fields)))
    return (batch.drop_columns("mentions") if "mentions" in names else batch).append_column("mentions", answers)


def _link_column(
    frame: DataFrame, linker: Linker, options: dict[str, Any], column: str, context: str | Sequence[str] | None
) -> DataFrame:
    names, numbered = frame.columns, by_position(frame)
    wanted = columns.wanted_columns(names, column, context, "The DataFrame")
    texts = numbered.select(*(numbered[names.index(name)].cast("string") for name in wanted)).fillna("")
    filled = texts.where(texts[0] != "").distinct()
    sample = filled.orderBy(sql.crc32(sql.concat_ws("\t", *texts.columns)), *texts.columns).limit(columns.SAMPLED_ROWS)
    chosen = columns.choose_context(linker.pipeline, sample.toArrow().rename_columns(wanted), context is not None)
    shipped = ship(frame.sparkSession.sparkContext, linker, options)

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            table, own = pa.Table.from_batches([batch.rename_columns(names)]), received(shipped)
            yield from with_columns(table, columns.link_column(own.pipeline, table, chosen, own.link_all)).to_batches()

    added = [StructField(free_name(field.name, names), from_arrow_type(field.type)) for field in columns.ANSWERS]
    return numbered.mapInArrow(run, StructType([*frame.schema.fields, *added]))


def link(
    frame: DataFrame,
    kb: KnowledgeBase | StrPath | None = None,
    model: StrPath | None = None,
    *,
    text_column: str = "text",
    column: str | None = None,
    context: str | Sequence[str] | None = None,
    **options: Any,
) -> DataFrame:
    """Every row, untouched, with its answers in `mentions`, the last column. Like any transformation, it is lazy.

    A `mentions` column of structs with `start` and `end` gives the spans to answer; where it is null they are found.
    With a `column` of names, the answers and `context` are as for `Linker.link_table`, and a sample is read at once.
    The other options are those of `sameas.Linker`. Paths are the driver's.
    """
    check_frame(frame)
    columns.check_arguments(column, context, text_column != "text")
    if column is not None:
        return _link_column(frame, Linker(kb, model, **options), options, column, context)
    text = find_column(frame.columns, text_column)
    if text is None:
        raise SameasError(f"There is no column {text_column!r}, only {some_of(frame.columns, 20)}. Pass text_column.")
    if not isinstance(kind := frame.schema[text].dataType, StringType):
        raise SameasError(f"The column {text!r} is {kind.simpleString()}, not text. Cast it to string.")
    if (clash := find_column(frame.columns, "mentions")) not in (None, "mentions"):
        raise SameasError(f"The column {clash!r} would clash with the answers in 'mentions'. Rename it.")
    own = _own_fields(frame)
    shipped = ship(frame.sparkSession.sparkContext, Linker(kb, model, **options), options)
    names, own_names = frame.columns, [field.name for field in own]

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in (batch.rename_columns(names) for batch in batches):
            for start in range(0, len(batch), _DOCUMENTS_AT_ONCE):
                yield _linked(shipped, batch.slice(start, _DOCUMENTS_AT_ONCE), text, own_names)

    answer = [*from_arrow_type(pa.struct(_ANSWER)).fields, *(StructField(one.name, one.dataType) for one in own)]
    others = [field for field in frame.schema.fields if field.name != "mentions"]
    schema = StructType([*others, StructField("mentions", ArrayType(StructType(answer)))])
    return by_position(frame).mapInArrow(run, schema)
