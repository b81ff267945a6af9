"""`lrn recover`."""

import gzip
import io
import subprocess
import zipfile

import pytest

from support.pages import page, section
from support.servers import BIN

SITE = {
    "index.html": page("Farm"),
    "guide/keeping-pigs/index.html": page("Keeping pigs", section("Winter feeding plan"), section("Usage")),
    "guide/keeping-cows/index.html": page("Keeping cows", section("Usage")),
    "api/barn.html": page("Barn", section("open/1", id="open/1"), section("open/2", id="open/2")),
    "north/prices.html": page("Prices in the north"),
    "south/prices.html": page("Prices in the south"),
    "café-menu.html": page("Menu"),
    "assets/tractor-diagram.png": "x",
}
PIGS, COWS = "guide/keeping-pigs/index.html", "guide/keeping-cows/index.html"
WANTED = [("keeping_pigs.html", 1200, PIGS), ("old/KeepingCows.php", 30, COWS)]


@pytest.fixture
def farm(project):
    project.configure("site: https://farm.test/docs/\nexclude: [private/]")
    project.publish(SITE)
    return project


def recovered(project, content, *options, name="dead.txt"):
    (project.root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return project.json("recover", "DOCS", project.root / name, *options)


def request(path, status=404, method="GET"):
    return f'203.0.113.9 - - [02/Nov/2025:10:00:00 +0000] "{method} {path} HTTP/1.1" {status} 15 "-" "-"\n'


def zipped(**tables):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as packed:
        for name, text in tables.items():
            packed.writestr(f"{name}.csv", text)
    return data.getvalue()


LOG = request("/docs/old/KeepingCows.php?utm=1") * 30 + request("/docs/keeping_pigs.html") * 1200
ANALYTICS = (
    "# ----\n# Pages and screens\n# ----\n\nPage title,Page path and screen class,Views,Users\n"
    'Not found,/docs/old/KeepingCows.php,30,7\nNot found,/docs/keeping_pigs.html,"1,200",9\n'
    "Farm,/docs/,9000,1\n"
)
URLS = [f"https://www.farm.test/docs/{name}" for name, _, _ in WANTED]


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        gzip.compress(LOG.encode()),
        LOG.replace("\n", "\r\n").encode("utf-16"),
        "".join(f"farm.test:443 {line}\n" for line in LOG.splitlines()),
        ANALYTICS,
        ANALYTICS.replace(",", ";").replace("1;200", "1.200").encode("utf-16"),
        f"Referrer\tURL\tHits\nhttps://a.test/\t{URLS[0]}\t1200\nhttps://b.test/\t{URLS[1]}\t30\n",
        "   1200 /docs/keeping_pigs.html\n     30 /docs/old/KeepingCows.php\n      2 \n",
        "/docs/keeping_pigs.html 1200\n/docs/old/KeepingCows.php 30\n",
    ],
    ids=range(9),
)
def test_addresses_are_ranked_by_their_hits(farm, content):
    assert [(row["name"], row["hits"], row["target"]) for row in recovered(farm, content)] == WANTED


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(URLS),
        "\ufeffDead links\r\n\r\nkeeping_pigs.html\r\n./old/KeepingCows.php\r\n",
        "\n".join(url.removeprefix("https://") for url in URLS) + "\nhttps://other.test/docs/keeping.html",
        zipped(
            Chart="Date,Affected pages\n11/2/25,2\n",
            Table="URL,Last crawled\n" + "".join(f"{url},2025-11-02\n" for url in URLS),
        ),
        f'<?xml version="1.0"?><urlset>{"".join(f"<url><loc>{url}</loc></url>" for url in URLS)}</urlset>',
    ],
    ids=range(5),
)
def test_a_list_gives_the_same_proposals(farm, content):
    assert [(row["name"], row["target"]) for row in recovered(farm, content)] == [
        (name, target) for name, _, target in WANTED
    ]


def test_probes_and_what_works_are_passed_over(farm):
    probes = [
        ".env",
        "wp-login.php",
        "../../etc/passwd",
        "backup.zip",
        "a/%3Cscript%3E",
        "x\\x1b[2J",
        "favicon.ico",
    ]
    others = ["", "guide/keeping-pigs", "private/prices.html", "mended.html"]
    log = "".join(request(f"/docs/{path}") for path in probes + others) + request("/docs/mended.html", 301)
    log += (
        request("/shop/prices.html")
        + request("/docs/form", method="POST")
        + request("/docs/caf\\xc3\\xa9_menu")
    )
    assert [(row["name"], row["target"]) for row in recovered(farm, log)] == [("café_menu", "café-menu.html")]


@pytest.mark.parametrize(
    ("dead", "target", "is_sure"),
    [
        ("keeping-pigs.html#usage", f"{PIGS}#usage", True),
        ("pigs.html#Winter_Feeding_Plan", f"{PIGS}#winter-feeding-plan", True),
        ("api/barn.html#open-2", "api/barn.html#open/2", True),
        ("img/tractor-diagram.png", "assets/tractor-diagram.png", True),
        ("api/barn.html#open-3", "api/barn.html#open/1", False),
        ("prices.html", "north/prices.html", False),
        ("goats.html#usage", f"{COWS}#usage", False),
        ("guide/keepnigpigs/index.html", PIGS, False),
        ("keeping-pigs.pdf", "", False),
        ("zebras.html", "", False),
    ],
)
def test_only_what_is_plain_is_sure(farm, dead, target, is_sure):
    [row] = recovered(farm, dead)
    assert (row["name"], row["target"], row["sure"]) == (dead, target, is_sure)


def test_sections_show_where_their_page_went(farm):
    rows = recovered(farm, "swine.html\nswine.html#winter-feeding-plan\nswine.html#usage")
    assert [row["target"] for row in rows] == [PIGS, f"{PIGS}#usage", f"{PIGS}#winter-feeding-plan"]


def test_apply_binds_the_sure_ones_and_keeps_the_others_for_review(farm, serve):
    dead, before = "keeping-pigs\nkeeping-cows.html#usage\nprices.html\nzebras.html", farm.committed()
    recovered(farm, dead)
    assert farm.committed() == before
    recovered(farm, dead, "--apply")
    assert "zebras.html" not in farm.names()
    resolver = serve("--root", "DOCS")
    assert resolver.get("/keeping-pigs").redirect == (301, "/guide/keeping-pigs/")
    assert resolver.get("/keeping-cows.html").redirect == (301, "/guide/keeping-cows/")
    applied = farm.committed()
    farm.build("--strict")
    assert [row["name"] for row in recovered(farm, dead, "--apply")] == ["prices.html", "zebras.html"]
    assert farm.committed() == applied
    [question] = farm.json("review", "DOCS")
    assert [one["target"] for one in question["candidates"]] == ["north/prices.html", "south/prices.html"]
    farm.run("review", "DOCS", input="2\n")
    moved = {path.replace("guide/", "book/").replace("south/", "s/"): text for path, text in SITE.items()}
    farm.publish(moved, "--strict")
    assert farm.where("prices.html", "keeping-cows.html#usage") == [
        "moved s/prices.html",
        "moved book/keeping-cows/index.html#usage",
    ]


def test_empty_logs_and_pipes_are_no_obstacle_and_dropped_queries_are_told(farm):
    (farm.root / "empty.gz").write_bytes(gzip.compress(b""))
    command = [BIN / "lrn", "--dir", farm.home, "recover", "DOCS", farm.root / "empty.gz", "/dev/stdin"]
    done = subprocess.run(
        command, input=LOG + request("/docs/?p=12&utm_id=1"), capture_output=True, text=True, check=True
    )
    assert f"keeping_pigs.html  -> {PIGS}" in done.stdout
    assert "set `queries: [p]`" in done.stderr


def test_text_from_a_log_stays_text_in_a_spreadsheet(farm):
    (farm.root / "log").write_text(request("/docs/=1+1"))
    assert "\n'=1+1,1," in farm.run("recover", "DOCS", farm.root / "log", "--format", "csv").stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no addresses"),
        (b"Dear all,\nsome links are broken.", "no addresses"),
        (gzip.compress(LOG.encode())[:200], "cut short"),
        (b"\x89PNG\0\0", "not text"),
        (
            b"<sitemapindex><sitemap><loc>https://farm.test/a.xml</loc></sitemap></sitemapindex>",
            "other sitemaps",
        ),
    ],
    ids=range(5),
)
def test_another_kind_of_file_is_refused_with_the_cause(farm, content, cause):
    (farm.root / "file").write_bytes(content)
    assert cause in farm.run("recover", "DOCS", farm.root / "file", status=2).stderr
