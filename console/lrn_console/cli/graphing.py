"""`lrn graph`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.options import Output, exclude_option, host_options, patterns, subject_of
from lrn_console.cli.output import emit, json_option, progress_bar, say
from lrn_console.wording import count, place
from lrn_core import limits
from lrn_core.addresses.paths import is_page
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError

if TYPE_CHECKING:
    from lrn_robot.graph.model import Graph
    from lrn_robot.graph.weblet import Weblet

_LISTS = ("connected", "orphans", "external")
_QUERIES = (*_LISTS, "links_to", "chains_to", "pages", "anchors", "headings", "images")
_SUFFIXES = {".json": "json", ".dot": "dot", ".gv": "dot", ".graphml": "graphml"}

#: An answer, as JSON and as text.
_Line = tuple[Mapping[str, Any], str]


@click.command()
@click.argument("target")
@click.option("--start", multiple=True, metavar="PAGE", help="Start at this page instead of the start page.")
@click.option("--depth", type=click.IntRange(min=0), help="Follow at most this many links.")
@click.option(
    "--include",
    multiple=True,
    metavar="PATTERN",
    help="Take only these pages. Patterns are as in .gitignore.",
)
@exclude_option
@click.option("--local", multiple=True, metavar="HOST", help="Another host that counts as the site's own.")
@host_options
@click.option("--connected", is_flag=True, help="List the files that links lead to from the start.")
@click.option("--orphans", is_flag=True, help="List the files that no links lead to from the start.")
@click.option("--external", is_flag=True, help="List the URLs of other sites.")
@click.option("--links-to", metavar="PAGE[#ID]", help="List the links to a page, a section or a URL.")
@click.option(
    "--chains-to", metavar="PAGE", help="List link paths from the start to a page, the shortest first."
)
@click.option(
    "--limit",
    type=click.IntRange(1, limits.CHAINS),
    default=10,
    help="How many paths --chains-to lists. Default: 10.",
)
@click.option("--pages", metavar="PATTERN", help="List the pages whose path or title matches.")
@click.option("--anchors", metavar="PATTERN", help="List the ids that match.")
@click.option("--headings", metavar="PATTERN", help="List the headings that match.")
@click.option("--images", metavar="PATTERN", help="List the images whose path matches.")
@click.option("--save", type=Output(), help="Save the graph in a file, to give as TARGET later.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["json", "dot", "graphml"], case_sensitive=False),
    help="Write the graph in this format, for another tool.",
)
@click.option(
    "--output", "-o", type=Output(), help="Write the graph to this file. Its extension can choose the format."
)
@json_option
@click.pass_obj
def graph(
    directory: Path,
    /,
    target: str,
    save: Path | None,
    style: str | None,
    output: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Query a site's link graph. TARGET is an infostructure, a folder, a page, a URL or a saved graph."""
    from lrn_robot.graph.formats import FORMATS
    from lrn_robot.graph.model import save_graph
    from lrn_robot.graph.weblet import Weblet

    asked = [key for key in _QUERIES if options[key] not in (None, False)]
    style = style or (_SUFFIXES.get(output.suffix.lower()) if output else None)
    if page := next((file for file in (save, output) if file and is_page(file.name)), None):
        raise LrnError(f"{page} is a page's name, and a graph is no page", "Choose one such as site.graph.")
    if output and not style:
        raise LrnError(f"cannot tell the format from the name {output.name}", "Give --format.")
    if asked and style and not output:
        raise LrnError("--format writes the whole weblet, not an answer", "Use --json, or add -o FILE.")

    whole = _graph_of(directory, target, options)
    weblet = Weblet(whole, whole.scope)
    if save:
        save_graph(whole, save)
    if style and output:
        write_if_changed(output, FORMATS[style](weblet).encode())
    elif style:
        sys.stdout.buffer.write(FORMATS[style](weblet).encode())
    questions = asked or ([] if save or style else list(_LISTS))
    indent = "  " if len(questions) > 1 else ""
    for question in questions:
        lines = list(_answer(weblet, question, options))
        if len(questions) > 1 and not as_json:
            say(f"{question.replace('_', ' ').capitalize()} ({len(lines):,}):", bold=True)
        elif not lines and not as_json:
            say("There are none.", aside=True)
        for data, text in lines:
            emit({"answer": question, **data}) if as_json else say(indent + text)
    if "orphans" in questions and not whole.sees_orphans:
        say("A crawl cannot see orphans. Give the site's folder for those.", aside=True)


def _graph_of(directory: Path, target: str, options: dict[str, Any]) -> "Graph":
    from lrn_robot.graph.model import load_graph, read_graph
    from lrn_robot.site.scope import Scope

    criteria = {key: options[key] for key in ("start", "depth", "local")}
    criteria |= {key: patterns(options[key], f"--{key}") for key in ("include", "exclude")}
    host = {key: options[key] for key in ("root", "index", "clean_urls", "listings")}
    if not os.path.isfile(target) or is_page(target):
        with progress_bar() as progress:
            return read_graph(subject_of(directory, target, host), Scope(**criteria), progress)
    if options["local"] or any(host.values()):
        raise LrnError(
            "--local and the host options matter only while a site is read", "Give them with --save."
        )
    saved = load_graph(Path(target))
    given = {key: value for key, value in criteria.items() if value not in (None, ())}
    return replace(saved, scope=replace(saved.scope, **given))


def _answer(weblet: "Weblet", question: str, options: dict[str, Any]) -> Iterator[_Line]:
    from lrn_robot.graph.formats import describe
    from lrn_robot.graph.model import Sort
    from lrn_robot.graph.weblet import SELECTIONS

    if question == "external":
        users = Counter(target for _, target in {(edge.page, edge.target) for edge in weblet.edges})
        for node in weblet.reached(Sort.EXTERNAL):
            pages = users[node.name]
            yield {**describe(weblet, node), "pages": pages}, f"{node.name}\t{count(pages, 'page')}"
    elif question in _LISTS:
        nodes = weblet.connected() if question == "connected" else weblet.orphans()
        yield from ((describe(weblet, node), node.name) for node in nodes)
    elif question == "links_to":
        for edge in weblet.links_to(options[question]):
            yield asdict(edge), f"{place(edge.page, edge.line)}: {edge.link}"
    elif question == "chains_to":
        chains = weblet.chains_to(options[question], options["limit"])
        yield from (({"chain": chain}, " -> ".join(chain)) for chain in chains)
        if not chains:
            say(f"No chain of links leads from the start to {options[question]}.", aside=True)
    else:
        for row in SELECTIONS[question](weblet, options[question]):
            yield row, "\t".join(map(str, row.values()))
