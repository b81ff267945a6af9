"""Rules: what the resolver answers, and what `lrn check` says of them."""

import random
import re
from urllib.parse import quote

import ada_url
import pytest

import weblinker
from support.manual import DOCS, blocks
from support.mock_server import html, reply
from support.pages import page, section
from support.project import Project
from support.servers import lrn_serve

RULES = r"""
rules:
  - {exact: tracker, to: "https://git.test/issues", ignore_case: true}
  - {exact: /Strict, to: "https://git.test/find?q=1#top", status: 307}
  - {prefix: releases/old, status: 410}
  - {prefix: releases/, to: "https://files.test/v", status: 301}
  - {prefix: mirror, to: "https://mirror.test", status: 308}
  - {regex: '^/T_(\d+)(-x)?$', to: "https://terms.test/?id=T:$1$2", status: 303}
  - {regex: 'find/(.*)', to: "https://terms.test/?q=$1"}
  - {regex: 'here/([^/]*)/?(.*)', to: "$1/$2"}
  - {regex: 'root/([^/]*)/?(.*)', to: "/$1/$2"}
  - {regex: '(a+)+b', to: "https://slow.test/"}
  - {regex: '(?i)pig.*', to: "https://pigs.test/"}
  - exact: onto
    to: {text/html: index.html, text/turtle: "https://files.test/o.ttl", application/ld+json: /o.json}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("rules"))
    project.configure(RULES)
    project.publish({"index.html": page("Farm", section("Pigs")), "pig.css": "a {}"})
    running = lrn_serve(project.home, "--root", "DOCS")
    yield running
    running.stop()


@pytest.mark.parametrize(
    ("path", "status", "location"),
    [
        ("TRACKER?page=2", 302, "https://git.test/issues?page=2"),
        ("tracker/1", 404, None),
        ("Strict?x=2", 307, "https://git.test/find?q=1#top"),
        ("strict", 404, None),
        ("releases/older", 410, None),
        ("releases/2.1//a%20b%3F%23%0D%0A.owl", 301, "https://files.test/v2.1/a%20b%3F%23%0D%0A.owl"),
        ("releases/1/..%2F..%2Fother", 404, None),
        ("mirror/x", 308, "https://mirror.test/x"),
        ("mirror.evil.test", 308, "https://mirror.test/.evil.test"),
        ("T_12", 303, "https://terms.test/?id=T:12"),
        ("T_12y", 404, None),
        ("find/a&admin=1", 302, "https://terms.test/?q=a%26admin%3D1"),
        ("a" * 3000, 404, None),
        ("pigsty", 302, "https://pigs.test/"),
        ("PIGS", 302, "/#pigs"),
        ("pig.css", 200, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_first_rule_answers_after_names_and_files(server, path, status, location):
    assert server.get(f"/lrn/DOCS/{path}").redirect == (status, location)


def test_rules_answer_at_the_root_too_and_say_who_answered(server):
    assert server.get("/tracker").redirect == (302, "https://git.test/issues")
    info = server.get_json("/lrn/DOCS/T_1?info").json
    assert (info["kind"], info["url"]) == ("rule", "https://terms.test/?id=T:1")
    assert "T_(" in info["why"]
    assert server.get_json("/lrn/DOCS/releases/old").json["message"] == "The author withdrew releases/old."


@pytest.mark.parametrize(
    ("accept", "location"),
    [
        ("", "/index.html"),
        ("*/*", "/index.html"),
        ("image/png", "/index.html"),
        ("TEXT/Turtle;charset=utf-8", "https://files.test/o.ttl"),
        ("text/turtle;q=0.5, application/ld+json;q=0.8", "/o.json"),
        ("text/html;q=0, text/*", "https://files.test/o.ttl"),
        ("text/html,application/xml;q=0.9,*/*;q=0.8", "/index.html"),
        (";;q=,,/", "/index.html"),
    ],
)
def test_accept_chooses_a_target(server, accept, location):
    answer = server.get("/lrn/DOCS/onto", Accept=accept)
    assert (answer.headers["Location"], answer.headers["Vary"]) == (location, "Accept")


def test_no_capture_changes_the_host(server):
    rng = random.Random(1)
    pieces = ["/", "//", "\\", "@", ":", "http:", "evil.test", ".", "?", "#", "\t", "\r\n", "%2f", "é"]
    hosts = {"mirror": "mirror.test", "releases/": "files.test", "here/": "us.test", "root/": "us.test"}
    redirected = 0
    for _ in range(400):
        start = rng.choice(list(hosts))
        rest = quote("".join(rng.choices(pieces, k=rng.randint(1, 5))))
        if location := server.get(f"/lrn/DOCS/{start}{rest}").headers["Location"]:
            redirected += 1
            assert ada_url.URL(location, "https://us.test/").host == hosts[start], rest
    assert redirected > 300


def test_the_index_finds_the_rule_that_trying_each_in_turn_would(project):
    rng = random.Random(2)

    def text():
        return "".join(rng.choices("abAéÉ-", k=rng.randint(1, 4)))

    rules = []
    for _ in range(150):
        kind, pattern = rng.choice(["exact", "prefix", "regex"]), text()
        pattern += {"regex": rng.choice(["?b", f"|{text()}b", "*a", ".b"]), "prefix": text()}.get(kind, "")
        rules.append((kind, pattern, rng.random() < 0.3))
    lines = (f"- {{{k}: '{p}', ignore_case: {i}, to: '/{n}?'}}\n" for n, (k, p, i) in enumerate(rules))
    project.file(".yaml").write_text("rules:\n" + "".join(lines))
    project.run("index")
    names = [text() + text() * rng.randint(0, 1) for _ in range(600)]
    answers = project.run("resolve", "DOCS", "--json", "--", *names, status=None).stdout.splitlines()
    for name, answer in zip(names, answers, strict=True):
        matching = (
            number
            for number, (kind, pattern, any_case) in enumerate(rules)
            if re.fullmatch(pattern + ".*" * (kind == "prefix"), name, re.IGNORECASE * any_case)
        )
        found = re.search(r'"target": "/(\d+)', answer)
        assert (int(found[1]) if found else None) == next(matching, None), name


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("{exact: a}", "has a target"),
        ("{exact: a, prefix: b, to: c}", "one of `exact`"),
        ("{exact: a, to: b, status: 200}", "one of 301"),
        ("{exact: a, too: b}", "Did you mean to"),
        ("{exact: a, to: 'javascript:alert(1)'}", "not a URL"),
        ("{exact: a, to: //other.test/}", "neither a path nor a URL"),
        ("{exact: a, to: {turtle: b}}", "not a media type"),
        ("{regex: '(a', to: b}", "missing )"),
        ("{regex: '(?!a)b', to: b}", "no look-around"),
        ("{regex: '(a)', to: b$2}", "no such (group)"),
        ("{regex: a, to: 'b${n}', when: query ~ n}", "no condition has"),
        ("{exact: a, to: b, when: cookie ~ n}", "is no condition on"),
        ("{regex: '(.*)', to: 'https://$1.test/'}", "choose the host"),
        ("{regex: '(.*)', to: 'https://a.test$1'}", "choose the host"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(project, rule, cause):
    project.configure(f"rules:\n  - {{exact: fine, status: 410}}\n  - {rule}")
    message = project.run("index", status=2).stderr
    assert "DOCS.yaml:4:" in message
    assert cause in message


def test_check_runs_tests_and_finds_shadows_loops_and_dead_ends(project, other):
    other.routes.update({"/up": html(page("Up")), "/vb": html(page("B")), "/v1": reply(404)})
    project.configure(
        f"""rules:
  - {{prefix: docs/, to: "{other.url}/v"}}
  - {{exact: docs/a, to: index.html}}
  - {{regex: 'docs/(\\d)', to: index.html}}
  - {{exact: index.html, to: "{other.url}/up"}}
  - {{exact: ping, to: pong}}
  - {{exact: pong, to: /lrn/DOCS/ping}}
  - {{prefix: deep/, to: deep/er/}}
  - {{exact: dead, to: nothing.html}}
  - {{exact: DOCS/b, to: index.html, ignore_case: true}}
tests:
  - {{from: docs/1, to: "{other.url}/v1", status: 302}}
  - {{from: docs/b, to: index.html}}
  - {{from: /farm, status: 301}}"""
    )
    project.publish({"index.html": page("Farm")})
    found = {f["line"]: f["problem"] for f in project.json("check", "DOCS", "--external", status=1)}
    expected = {
        4: "never applies: `prefix docs/` (DOCS.yaml:3)",
        5: "never applies: `prefix docs/`",
        6: "never applies: a name or a file",
        7: "circle: pong -> ping -> pong",
        8: "circle",
        9: "circle",
        10: "leads to nothing.html, which answers 404",
        13: "404",
        14: "must lead to index.html",
        15: "must answer 301, but answers 302",
    }
    assert found.keys() == expected.keys()
    assert all(expected[line] in problem for line, problem in found.items()), found


def test_the_manuals_rules_pass_their_tests(project):
    project.file(".yaml").write_text(blocks(DOCS / "rules.md", "yaml")[0])
    assert "5 rules, 2 tests: 0 errors, 0 warnings" in project.run("check", "DOCS").stdout
    answer = weblinker.resolve("DOCS", "", directory=project.home, accept="text/turtle")
    assert answer.target.endswith("latest.ttl")


def test_an_alternative_that_could_never_match_is_refused(project):
    project.configure("rules: [{regex: '^/old$|^/older$', to: /new}]")
    assert "^/(old|older)$" in project.build(status=2).stderr
    project.configure("rules: [{regex: '^/?old$|^/?older/[^/]+$', to: /new}]")
    assert project.json("resolve", "DOCS", "older/a")[0]["target"] == "/new"
