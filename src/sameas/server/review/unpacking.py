"""What an upload unpacks to. A small compressed file, workbook or Parquet file can hold more than memory does."""

import tempfile
import zipfile
from pathlib import Path

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.detection import Format, file_format
from sameas.formats.limits import MB
from sameas.formats.storage.files import open_binary
from sameas.formats.tables.parquet import unpacked_size
from sameas.server.messages import Refusal


def check_unpacked_size(table: Path, name: str, limit: int) -> None:
    try:
        size = _unpacked_size(table, limit)
    except (SameasError, zipfile.BadZipFile, pa.ArrowException, NotImplementedError, ValueError, OSError):
        return  # reading it will say what is wrong
    if size > limit:
        raise Refusal(413, f"{name} unpacks to more than {limit / MB:g} MB. Send less, or raise --max-upload.")


def _unpacked_size(table: Path, limit: int) -> int:
    """The unpacked size, counted only until it passes `limit`."""
    size, kind = 0, file_format(table)
    with open_binary(table) as stream, tempfile.TemporaryFile(dir=table.parent) as copy:
        while size <= limit and (block := stream.read(MB)):
            size += len(block)
            if kind in (Format.WORKBOOK, Format.PARQUET):  # their readers need to seek
                copy.write(block)
        if size <= limit and kind == Format.WORKBOOK:
            with zipfile.ZipFile(copy) as archive:
                return sum(member.file_size for member in archive.infolist())
        return unpacked_size(copy, limit) if size <= limit and kind == Format.PARQUET else size
