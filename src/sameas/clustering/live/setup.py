"""What the last batch run settled: the columns, how each is read, and the model that scores pairs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sameas.clustering.live.reading import Reading
from sameas.clustering.live.storage import cells
from sameas.clustering.live.storage.database import Database
from sameas.clustering.live.storage.table import Row
from sameas.clustering.model.file import model_from_json
from sameas.clustering.rows import Rows
from sameas.clustering.settings import Settings
from sameas.formats.arrays import string_array
from sameas.formats.tables.layout import find_column, free_name

_SAMPLE = 1000


class Setup:
    """Make it within a transaction."""

    def __init__(self, database: Database) -> None:
        manifest = database.manifest()
        self.run: int = database.value("SELECT run FROM counters")
        self.schema = cells.schema_from_text(manifest["schema"])
        self.id_column: str = manifest["id_column"]
        self.files: list[str] = manifest["files"]
        self.file_column = free_name("file", self.schema.names)
        """The key under which a row may say which of those it belongs to."""
        self.ids_repeat: bool = manifest["ids_repeat"]
        """Whether a row is known by its file as well as its id."""
        self._names = dict.fromkeys([*self.schema.names, self.file_column])
        self.source_column: str | None = manifest["source_column"]
        self.usual_row_rarity: float = manifest["usual_row_rarity"]
        self.settings = Settings(manifest["strictness"], threads=1)
        self.model = model_from_json(manifest["model"], str(database.path))
        self.scorer = self.model.scorer(self.settings.strictness)
        # The sample is drawn at each opening and never stored, so that it keeps no removed row's values.
        last, self._count = database.value("SELECT max(row) FROM rows") or 0, manifest["rows"]
        self._sample = database.all(
            "SELECT cells, forms FROM rows JOIN texts USING (text) JOIN records USING (record) WHERE row IN "
            "(SELECT (SELECT min(row) FROM rows WHERE row >= value AND record > 0) FROM json_each(?))",
            np.unique(np.linspace(0, last, _SAMPLE, dtype=int)).tolist(),
        )

    def column_called(self, name: str) -> str | None:
        return name if name in self._names else find_column(list(self._names), name)

    def values(self, row: Row) -> dict[str, Any]:
        file = {self.file_column: row.file} if len(self.files) > 1 else {}
        return cells.as_values(cells.from_json(row.cells), self.schema) | file

    def rows(self, given: Sequence[cells.Cells], files: Sequence[str], ids: Sequence[str]) -> Rows:
        return Rows(cells.text_table(given, self.schema), string_array(files), string_array(ids), self.id_column)

    def records(self, rows: Rows) -> list[str]:
        """Each row's standard forms, with tabs between them."""
        columns = [reading.forms(rows) for reading in self._readings]
        return ["\t".join(forms[row] for forms in columns) for row in range(len(rows))]

    @cached_property
    def _readings(self) -> list[Reading]:
        blank, scale = [""] * len(self._sample), max(self._count / max(len(self._sample), 1), 1)
        rows = self.rows([cells.from_json(text) for text, _ in self._sample], blank, blank)
        records = [record.split("\t") for _, record in self._sample]
        return [
            Reading.of(spec, rows.text(*spec.columns).to_pylist(), [forms[place] for forms in records], scale)
            for place, spec in enumerate(self.model.fields)
        ]
