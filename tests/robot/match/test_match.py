"""`match(old, new)` by itself, and the fingerprints that committed tables depend on."""

import pickle

from lrn_core.addresses.host import Host
from lrn_core.html.page import Detail
from lrn_core.visibility.folders import Folder
from lrn_robot.match.matcher import match
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.old_site import OldSite
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.survey import Survey
from support.pages import page, prose, reworded, section

KNOWN_PAGE = """<!doctype html><title>Pigs &amp; hogs</title><nav><a href=/>Home</a></nav>
<main><h1>1. Pigs</h1><p>A pig turns <b>kitchen<i> scraps</b> and rice</i> bran into meat.<script>x</script>
<h2 id=café>Café&nbsp;waste</h2><table>stray<tr><td>Grounds<td>豚の飼育</table><div hidden>Unseen words</div>
<dl><dt id=sty>Sty<dd>Where it sleeps<br>at night.<svg><text>drawn</text></svg></dl></main>"""
KNOWN_FINGERPRINTS = """\
# weblinker prints 2
C0XDkPQ\tt\tlOQIAa\tSty\t4\tIH0JOyeQP3w0ja3G\tV/08YRMKjnc0j5NG2g+X\t\t\t\t\t\t\t\t\tWhere it sleeps at night.
G53ZPxn\tp\t04ZNq+\tPigs\t9\tMxIFTto0YjJgcip+eCXSru3huxU/xLz/xnCX\tWZVXfOoXfUGEljstmhbKo840t75D8koT\tkWn/3Ug\
\t\t\t\t\t\t\t\tA pig turns kitchen scraps and rice bran into…
kWn/3Ug\th\tlxpPX7\tCafé waste\t7\tC8ZKP3ARUOLUY3fZftj+1TV18iM0\tE5AOOSH5R3WJanBjfR6MjyKwtL2pwNni\tC0XDkPQ\
\t\t\t\t\t\t\t\tstray Grounds 豚の飼育 Unseen words
# end
"""


def read(project, files):
    project.replace(files)
    survey = Survey(FolderSite(Folder(project.site, project.home), None, Host(), Detail.TEXT))
    survey.read()
    return NewSite(survey, redirects={})


def test_it_needs_no_records_and_changes_neither_argument(project):
    before = read(project, {"a.html": page("Pigs", section("Feeding"))})
    first = match(OldSite([], {}, {}, {}, set()), before)
    paths = {id_: node.path for node, id_ in first.ids.items()}
    old = OldSite(first.fingerprints(set(paths), set()), paths, {}, {}, set(paths))
    new = read(project, {"b.html": page("Pigs", section("Food", text=reworded(prose("Feeding"), 0.1)))})

    arguments = pickle.dumps((old, new.nodes))
    for _ in range(2):
        found = match(old, new)
        assert [found.of(id_).new.location.name for id_ in paths] == ["b.html", "b.html#food"]
        found.fingerprints(set(paths), set())
        assert pickle.dumps((old, new.nodes)) == arguments


def test_a_known_page_has_known_fingerprints(project):
    """If a new parser changed these, every committed table would be rewritten."""
    project.publish({"index.html": KNOWN_PAGE})
    assert project.file(".prints").read_text() == KNOWN_FINGERPRINTS
