"""A text file of any size, as blocks of whole lines in UTF-8."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from sameas.errors import SameasError
from sameas.formats.encodings import line_count, utf8_pieces, xml_encoding
from sameas.formats.storage.files import StrPath, display_name, open_binary


class Block(NamedTuple):
    first_line: int
    data: bytes


def line_blocks(path: StrPath, size: int = 4 << 20, encoding: str | None = None) -> Iterator[Block]:
    """Blocks of about `size` bytes, without a byte-order mark. XML is read in the encoding that it declares."""
    name, line = display_name(path), 1
    try:
        with open_binary(path) as stream:
            head = stream.read(max(size, io.DEFAULT_BUFFER_SIZE))
            chunks = chain([head], iter(partial(stream.read, size), b""))
            for data in filter(None, utf8_pieces(chunks, name, encoding or xml_encoding(head), whole_lines=True)):
                yield Block(line, data)
                line += line_count(data)
    except SameasError as error:
        if line == 1:
            raise
        raise SameasError(str(error).replace(f"{name}:", f"{name}, after line {line - 1:,}:", 1)) from error
