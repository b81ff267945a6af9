"""The exports that are a file or two: making one, and saving it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lrn_core.inventory import dump_inventory, is_inventory_of
from lrn_core.lookup.table import Table
from lrn_robot.formats.apache import apache_file
from lrn_robot.formats.netlify import netlify_file
from lrn_robot.formats.nginx import nginx_files
from lrn_robot.formats.redirects import Layout, Written, layout_of
from lrn_robot.formats.tsv import tsv_file
from lrn_robot.publish.output import refuse_if_theirs, write_file


class FileExport(NamedTuple):
    """What is to be written, and where."""

    table: Table
    output: Path
    root: str | None = None  # the site's path or URL, in place of what the settings say
    has_names: bool = True  # or else only the old addresses are wanted

    @property
    def layout(self) -> Layout:
        return layout_of(self.table, self.root, self.has_names)


def _apache(export: FileExport) -> Written:
    layout = export.layout
    return apache_file(
        export.table, layout._replace(host=layout.host._replace(kind_name="apache")), export.output
    )


def _inventory(export: FileExport) -> Written:
    table = export.table
    data = b"".join(dump_inventory(table))
    return Written({"": data}, table.about.listed, 0, [], partial(is_inventory_of, table.name))


EXPORTERS: dict[str, Callable[[FileExport], Written]] = {
    "apache": _apache,
    "nginx": lambda it: nginx_files(it.table, it.output, it.root and it.layout.root, it.has_names),
    "netlify": lambda it: netlify_file(it.table, it.layout, it.output),
    "tsv": lambda it: tsv_file(it.table, it.layout),
    "inventory": _inventory,
}


def save(written: Written, output: Path) -> list[str]:
    """Writes an export's files, unless someone else's is in the way, and returns their paths."""
    files = {f"{output}{suffix}": data for suffix, data in written.files.items()}
    for file in files:
        refuse_if_theirs(Path(file), written.is_replaceable, "export of this kind")
    for file, data in files.items():
        write_file(Path(file), data)
    return list(files)
