"""What each kind of host does by itself: the values of `host.kind`. docs/hosts.md gives the sources."""

from typing import NamedTuple


class HostKind(NamedTuple):
    """A host's behaviour when nothing is configured. The three after `clean_urls` hold only with those."""

    title: str
    clean_urls: bool = False  # `faq` reaches `faq.html`
    strips_html: bool = False  # `faq.html` is redirected to `faq`
    forgives_slash: bool = False  # `faq/` reaches `faq.html`, if there is no `faq/index.html`
    confuses_twins: bool = False  # of `faq.html` and `faq/index.html`, one hides the other
    omits_slash: bool = False  # `guide` is answered with `guide/index.html`, and not redirected to `guide/`
    ignores_case: bool = False  # `FAQ.html` and `faq.html` are one file
    shows_404_page: bool = True  # `404.html` is shown for an address that has no file
    runs_jekyll: bool = False  # it drops some files, unless there is a `.nojekyll`
    redirect_file: str = ""
    most_redirects: int | None = None
    most_patterns: int | None = None
    most_files: int | None = None


#: With no kind, an export must work on each of the others.
UNKNOWN = HostKind("this host", omits_slash=True, shows_404_page=False, runs_jekyll=True)

KINDS = {
    "github-pages": HostKind("GitHub Pages", clean_urls=True, runs_jekyll=True),
    "netlify": HostKind(
        "Netlify",
        clean_urls=True,
        forgives_slash=True,
        confuses_twins=True,
        ignores_case=True,
        redirect_file="_redirects",
        most_redirects=10_000,
    ),
    "cloudflare": HostKind(
        "Cloudflare Pages",
        clean_urls=True,
        strips_html=True,
        forgives_slash=True,
        redirect_file="_redirects",
        most_redirects=2000,
        most_patterns=100,
        most_files=20_000,
    ),
    "vercel": HostKind(
        "Vercel",
        strips_html=True,
        forgives_slash=True,
        confuses_twins=True,
        omits_slash=True,
        redirect_file="vercel.json",
        most_redirects=1024,
    ),
    "readthedocs": HostKind("Read the Docs"),
    "s3": HostKind("Amazon S3", shows_404_page=False),
    "nginx": HostKind("nginx", redirect_file=".nginx.conf"),
    "apache": HostKind("Apache", redirect_file=".htaccess", most_redirects=20_000),
}
