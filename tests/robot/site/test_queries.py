"""Sites whose pages are told apart by a query."""

import json
import random

import pytest
from playwright.sync_api import expect

from lrn_core.addresses.paths import Location, is_page, target_on_server
from lrn_core.addresses.queries import split_query, with_query
from support.blog import STATIC, serve_blog
from support.hosts import start_host
from support.servers import free_port, nginx_with


@pytest.fixture
def blog(project, host):
    host.routes["*"] = serve_blog
    project.configure("queries: [p, title]", base=host.url)
    project.build("--strict")
    return project


@pytest.fixture
def migrated(blog):
    blog.configure()
    blog.publish(STATIC)
    return blog


def test_a_crawl_says_which_parameters_to_set(project, host):
    host.routes["*"] = serve_blog
    project.configure(base=host.url)
    assert "Set `queries: [p, title]`" in project.build("--strict", status=1).stderr
    project.configure("queries: []", base=host.url)
    project.build("--strict")
    assert list(project.targets("path")) == ["index.html"]


def test_each_page_gets_a_name_that_leads_to_it(blog, host, serve):
    assert blog.targets("path") == {
        "index.html": "./",
        **{f"index.html?p={number}": f"./?p={number}" for number in (12, 13, 14)},
        "index.html?title=Café %26 co": "./?title=Caf%C3%A9%20%26%20co",
    }
    resolver = serve()
    assert resolver.get("/lrn/DOCS/?utm=1&p=12").redirect == (302, f"{host.url}/?p=12")
    assert resolver.get("/lrn/DOCS/feeding-pigs/costs").redirect == (302, f"{host.url}/?p=12#costs")
    assert blog.json("resolve", "DOCS", "?p=13#tools")[0]["target"] == "./?p=13#tools"
    before = blog.committed()
    blog.configure(base=host.url)  # published names do not hang on the setting
    blog.build("--strict")
    assert blog.committed() == before


def test_names_follow_the_blog_to_a_host_that_ignores_queries(blog, host):
    host.routes.clear()
    blog.write(
        STATIC | {"index.html": STATIC["index.html"] + "".join(f'<a href="{path}">a</a>' for path in STATIC)}
    )
    blog.build()
    assert blog.where("index.html?p=12", "index.html?p=14") == ["moved posts/pigs/index.html", "lost"]


def test_the_resolver_and_nginx_forward_old_queries(migrated, serve, stopping, tmp_path):
    migrated.run("retire", "DOCS", "?p=14")
    migrated.run("export", "nginx", "DOCS", "-o", tmp_path / "map", "--at-root")
    port = free_port()
    site = f"listen 127.0.0.1:{port}; root {migrated.site}; include {tmp_path}/map.location;"
    nginx = stopping(nginx_with(f"include {tmp_path}/map; server {{ {site} }}", tmp_path, port))
    for server in (serve("--root", "DOCS"), nginx):
        assert server.get("/?p=13").redirect == (301, "/posts/apples/")
        assert server.get("/index.html?title=Caf%C3%A9+%26+co").redirect == (301, "/about.html")
        assert server.get("/?x=1&p=13").headers["Location"].startswith("/posts/apples/")
        assert [server.get(path).status for path in ("/?p=14", "/?p=99", "/?xp=13", "/")] == [
            410,
            200,
            200,
            200,
        ]


def test_lists_of_redirects_have_the_queries(migrated, tmp_path):
    migrated.run("export", "tsv", "DOCS", "-o", tmp_path / "list.tsv")
    assert "/?p=13\t/posts/apples/\t301" in (tmp_path / "list.tsv").read_text()
    migrated.run("export", "netlify", "DOCS", "-o", tmp_path / "_redirects")
    assert "/ p=13 /posts/apples/ 301!" in (tmp_path / "_redirects").read_text().splitlines()
    migrated.configure("host: {kind: vercel}")
    migrated.run("export", "static", "DOCS", "-o", migrated.site)
    rules = json.loads(migrated.read("vercel.json"))["redirects"]
    assert [rule["has"] for rule in rules if rule["source"] == "/" and "apples" in rule["destination"]] == [
        [{"type": "query", "key": "p", "value": "13"}]
    ]


def test_old_queries_land_on_a_host_that_has_only_files(migrated, stopping, tmp_path, tab):
    migrated.run("export", "static", "DOCS", "-o", migrated.site)
    assert not [file for file in migrated.site.rglob("*") if "?" in file.name]
    url = stopping(start_host("s3", migrated.site, tmp_path)).url
    for old, new in {
        "?p=12": "posts/pigs/",
        "?p=12#costs": "money.html#pigs",
        "?a=1&p=13#costs": "posts/apples/?a=1#costs",
    }.items():
        tab.goto(f"{url}/{old}")
        expect(tab).to_have_url(f"{url}/{new}")
    tab.goto(f"{url}/?p=14")
    expect(tab.get_by_role("heading", level=1)).to_have_text("This is no longer here")


def test_a_lost_name_can_be_bound_to_a_page_with_a_query(blog, host):
    host.routes["/?p=14"] = lambda handler: handler.send_error(404)
    blog.build()
    blog.run("bind", "DOCS", "?p=14", f"{host.url}/?p=12")
    blog.build()
    assert blog.where("index.html?p=14") == "moved ./?p=12"


@pytest.mark.parametrize("seed", range(5))
def test_any_parameters_come_back_from_their_name_and_its_target(seed):
    rng, pieces = (
        random.Random(seed),
        ["a", "é", " ", "%", "%41", "&", "=", "#", "/", "?", "+", ".html", "\n", "/."],
    )
    for _ in range(200):
        values = {
            key: "".join(rng.choices(pieces, k=3)) for key in rng.sample(["p", "q[]", "é"], rng.randint(1, 2))
        }
        name = with_query("dir/index.html", sorted(values.items()))
        assert split_query(name) == ("dir/index.html", tuple(sorted(values.items())))
        assert Location.of(target_on_server(name)) == Location.of(Location(name).target) == Location(name)
        assert not is_page(name)


def test_a_rule_that_could_never_match_is_refused(project):
    project.configure("rules: [{exact: '?p=12', to: a.html}]")
    assert "never sees the query" in project.build(status=2).stderr
