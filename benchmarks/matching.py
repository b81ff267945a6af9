"""How well the matcher does with each kind of old side, and how often each band of doubt is wrong.

    python benchmarks/matching.py PAIR...

Each PAIR is a folder with old/, new/ and truth.tsv, as `python -m benchmarks.pairs` archives them.
"""

import csv
import statistics
import sys
from collections import Counter, defaultdict
from pathlib import Path

from measuring import row

from lrn_core.addresses.host import Host
from lrn_core.addresses.paths import Location
from lrn_core.html.page import Detail
from lrn_core.visibility.folders import Folder
from lrn_robot.match.matcher import as_old, match
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.old_site import OldSite
from lrn_robot.match.texts import PAIRS_KEPT
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.survey import Survey

BANDS = {"none": range(1), "1 to 49": range(1, 50), "50 to 74": range(50, 75), "75 to 100": range(75, 101)}


def read(folder: Path) -> NewSite:
    survey = Survey(FolderSite(Folder(folder, folder.parent / "none"), None, Host(), Detail.TEXT))
    survey.read()
    return NewSite(survey, redirects={})


def old_sides(site: NewSite, links: list[str]) -> dict[str, tuple[OldSite, dict[str, str]]]:
    """Returns each kind of old side, with the id of each link's content."""
    places = {link: Location(*link.split("#", 1)) for link in links}
    sides = {}
    for kind, (old, ids) in {"fingerprints": as_old(site, PAIRS_KEPT), "whole text": as_old(site)}.items():
        sides[kind] = old, {link: ids.get(site.at(place), "") for link, place in places.items()}
    bare = OldSite.empty()
    bare.add_addresses(places | {place.path: Location(place.path) for place in places.values()}, headings={})
    return sides | {"addresses": (bare, dict(zip(links, links, strict=True)))}


def names_of(node: NewNode) -> set[str]:
    return {node.location.name, *(Location(node.path, id_).name for id_ in node.ids)}


def main(pairs: list[Path]) -> None:
    rates, bound, wrong = defaultdict(list), Counter(), Counter()
    for pair in pairs:
        with open(pair / "truth.tsv", encoding="utf-8") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            truth = {r["old_location"]: set(r["new_location"].split()) - {"-"} for r in rows}
        truth = {link: wanted for link, wanted in truth.items() if link not in wanted}
        new = read(pair / "new")
        for kind, (old, ids) in old_sides(read(pair / "old"), list(truth)).items():
            matching = match(old, new)
            found = {link: one for link in truth if (one := matching.of(ids[link]))}
            right = {link for link, one in found.items() if names_of(one.new) & truth[link]}
            recall = 100 * len(right) / sum(map(bool, truth.values()))
            rates[kind].append((recall, 100 * len(right) / max(1, len(found))))
            row(f"{pair.name}, {kind}", *(f"{rate:.1f}" for rate in rates[kind][-1]))
            for link, one in found.items():
                band = next(name for name, doubts in BANDS.items() if one.doubt in doubts)
                bound[kind, band] += 1
                wrong[kind, band] += 0 if link in right else 1
    print(
        "\nMean recall and precision (deleted content that was bound is wrong), and wrong bindings by doubt"
    )
    row("", "recall", "precision", *BANDS)
    for kind, its in rates.items():
        means = (f"{statistics.mean(column):.1f}" for column in zip(*its, strict=True))
        row(kind, *means, *(f"{wrong[kind, band]} of {bound[kind, band]:,}" for band in BANDS))


if __name__ == "__main__":
    main([Path(name).resolve() for name in sys.argv[1:]])
