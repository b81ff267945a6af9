"""Names as linked data: for scripts on other sites, and for rdflib."""

import pytest
import rdflib

from support.mock_server import html, reply
from support.pages import page
from support.servers import lrn_console

TURTLE = "<https://onto.test/Pig> a <https://onto.test/Animal> ."
FETCH = """async ([url, options]) => {
  try { const response = await fetch(url, options); return `${response.status} ${await response.text()}`; }
  catch { return "refused"; }
}"""
WITH_PREFLIGHT = {"headers": {"X-Client": "1", "Accept": "text/turtle"}}


@pytest.fixture
def linked(project, other, serve, tab):
    def start(settings=""):
        other.routes["/"] = html(page("An app"))
        other.routes["/data"] = reply(body="far", Access_Control_Allow_Origin="*")
        rules = f"""
names: {{Far: "{other.url}/data"}}
rules:
  - {{exact: onto, status: 303, to: onto.ttl, when: accept ~ turtle}}
  - {{exact: onto, status: 303, to: index.html}}
"""
        project.configure(rules + settings)
        project.publish({"index.html": page("Farm"), "onto.ttl": TURTLE})
        tab.goto(other.url)
        server = serve()
        return server, lambda name, options=None: tab.evaluate(
            FETCH, [f"{server.url}/lrn/DOCS{name}", options]
        )

    return start


def test_names_and_tables_are_open_to_any_origin_but_pages_are_not(linked):
    _, fetch = linked()
    assert fetch("/Far") == "200 far"
    assert fetch("/onto", WITH_PREFLIGHT) == f"200 {TURTLE}"
    assert [fetch(name, WITH_PREFLIGHT)[:3] for name in ("?frags", "?List", "/onto?info", "/nothing")] == [
        "200"
    ] * 3 + ["404"]
    assert fetch("/index.html") == fetch("?frags", {"credentials": "include"}) == "refused"


@pytest.mark.parametrize(("policy", "answers"), [("all", ["200", "200"]), ("none", ["ref", "ref"])])
def test_the_setting_opens_all_or_nothing(linked, policy, answers):
    _, fetch = linked(f"cors: {policy}")
    assert [fetch(name)[:3] for name in ("/Far", "/index.html")] == answers


def test_rdflib_negotiates_its_way_to_the_graph(linked):
    server, _ = linked()
    assert len(rdflib.Graph().parse(f"{server.url}/lrn/DOCS/onto")) == 1
    assert server.get("/lrn/DOCS/onto", Accept="text/html").headers["Vary"] == "Accept"


def test_the_console_stays_closed(linked, project, stopping, tab):
    linked()
    console = stopping(lrn_console(project.home))
    assert {tab.evaluate(FETCH, [f"{console.url}/", options]) for options in (None, WITH_PREFLIGHT)} == {
        "refused"
    }
