"""The fast part of benchmarks/readers: a restructured site on each host, with its old links in Chromium."""

import re
import sys
from pathlib import Path

import pytest

from support.hosts import root_of, start_host

sys.path.append(str(Path(__file__).parents[3]))

from benchmarks.readers.generators import MkDocs, Sphinx
from benchmarks.readers.publishing import ELSEWHERE, publish
from benchmarks.readers.reader import Reader

# A split, a merge, a reused path and its name, an index that became a file, and a lost section and page.
SAMPLE = re.compile(r"^(crops.*#apples|ducks.*#feeding|news|lrn/DOCS/news|guide.*#|bees.*#swarms|goats.*#)")


@pytest.fixture(scope="session")
def editions(tmp_path_factory):
    return tmp_path_factory.mktemp("editions")


@pytest.fixture
def misses(project, editions, tmp_path_factory, stopping, tab):
    def follow_old_links(generator, kind, setting, csp=False):
        root = root_of(kind)
        links = publish(project, generator, editions, {"root": root, **setting})
        server = stopping(start_host(kind, project.site, tmp_path_factory.mktemp("server"), csp))
        reader = Reader(tab, server.url + root + ELSEWHERE, quiet_seconds=0)
        faults = {
            link.address: reader.follow(n, link) for n, link in enumerate(links) if SAMPLE.match(link.address)
        }
        assert len(faults) == 7
        return {address: fault for address, fault in faults.items() if fault}

    return follow_old_links


@pytest.mark.parametrize("kind", ["netlify", "cloudflare", "vercel", "s3", "nginx", "apache"])
def test_old_links_land_on_each_host(misses, kind):
    assert misses(Sphinx(), kind, {"kind": kind}) == {}


def test_old_links_to_folders_land_below_a_root(misses):
    assert misses(MkDocs(), "github-pages", {"kind": "github-pages"}) == {}


def test_old_links_land_with_no_kind_and_no_inline_scripts(misses):
    assert misses(Sphinx(), "netlify", {}, csp=True) == {}
