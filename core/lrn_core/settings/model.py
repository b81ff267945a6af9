"""Every setting, declared once with its help. A test holds docs/settings.md to this.

These are plain data. pydantic checks them as they are read from a file, and is slow to import, so a
command that reads no settings does without it.
"""

# ruff: noqa: RUF009 (`_setting` is a field with a default factory)

import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from lrn_core.addresses.host import DEFAULT_INDEXES, Host
from lrn_core.addresses.kinds import KINDS, UNKNOWN
from lrn_core.addresses.paths import INDEX, Location, is_page, is_web_url
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.conditions import parse_clause
from lrn_core.rules.file import RuleBook
from lrn_core.rules.rule import Expectation, Match, Origin, Query, Rule
from lrn_core.settings import values
from lrn_core.visibility.folders import Publishing

_Value = TypeVar("_Value")


class _After:
    """Stands for pydantic's `AfterValidator`, until that is needed."""

    kind = "AfterValidator"

    def __init__(self, check: Callable[[Any], Any]) -> None:
        self._check = check

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        import pydantic

        return getattr(pydantic, self.kind)(self._check).__get_pydantic_core_schema__(source, handler)


class _Before(_After):
    kind = "BeforeValidator"


_OneOrMany = _Before(values.one_or_many)
_AnyCase = _Before(values.in_lower_case)
_Lrn = Annotated[str, _After(values.check_lrn)]
_FolderUrl = Annotated[str, _After(values.check_site)]
_Duration = Annotated[str, _After(values.check_duration)]
_PatternList = Annotated[list[Annotated[str, _After(values.check_pattern)]], _OneOrMany]


class _Section:
    __pydantic_config__: ClassVar = {"extra": "forbid", "str_strip_whitespace": True}

    def given(self) -> dict[str, Any]:
        """Returns the settings that differ from their defaults."""
        defaults = vars(type(self)())
        differing = {key: value for key, value in vars(self).items() if value != defaults[key]}
        return {
            key: value.given() if isinstance(value, _Section) else value for key, value in differing.items()
        }


def _setting(default: _Value, description: str) -> _Value:
    return field(default_factory=lambda: copy(default), metadata={"description": description})


@dataclass(frozen=True, kw_only=True)
class Link(_Section):
    lrn: _Lrn = field(
        metadata={"description": "The other site's LRN, or the URL of its `frags.txt` or `objects.inv`."}
    )
    was: Annotated[list[_FolderUrl], _OneOrMany] = _setting(
        [], "The URLs of its pages. Ordinary links below them are turned into LRNs."
    )

    @property
    def is_inventory(self) -> bool:
        return self.lrn.endswith(".inv")

    @property
    def folder(self) -> str:
        """What its LRNs start with."""
        return re.sub(r"/[^/]*\.(txt|inv)$", "", self.lrn) + "/"


@dataclass(frozen=True, kw_only=True)
class WrittenRule(_Section):
    exact: str | None = _setting(None, "The rule matches exactly this name.")
    prefix: str | None = _setting(None, "It matches names with this prefix. The rest is added to the target.")
    regex: str | None = _setting(
        None,
        "It must match the whole name. In the target, `$0` is that, and `$1` to `$9` are its groups.",
    )
    to: Annotated[dict[str, str], _Before(values.by_media_type)] = _setting(
        {}, "The target, or one target for each media type."
    )
    status: int = _setting(
        302, "301, 302, 303, 307 or 308. A rule without a target has 403, 404, 406 or 410."
    )
    ignore_case: bool = _setting(False, "Whether it matches in any letter case.")
    when: Annotated[list[str], _OneOrMany] = _setting(
        [], "Conditions that must all be true, such as `accept ~ text/turtle`."
    )
    query: Annotated[Query, _AnyCase] = _setting(
        Query.PASS,
        "`pass` keeps the query unless the target has one, `add` joins both, and `drop` removes it.",
    )

    def __post_init__(self) -> None:
        self.as_rule(Origin("", 0))

    def as_rule(self, origin: Origin) -> Rule:
        patterns = [(match, pattern) for match in Match if (pattern := getattr(self, match)) is not None]
        if len(patterns) != 1:
            raise ValueError("a rule has one of `exact`, `prefix` and `regex`")
        when = tuple(map(parse_clause, self.when))
        return checked_rule(
            Rule(*patterns[0], self.status, self.ignore_case, self.to, origin, when, self.query)
        )


@dataclass(frozen=True, kw_only=True)
class WrittenTest(_Section):
    name: str = field(metadata={"alias": "from", "description": "The name to request."})
    to: str = _setting("", "The target that it must redirect to.")
    status: int = _setting(0, "The status that it must answer with.")
    accept: str = _setting("", "The `Accept` header to send.")

    def __post_init__(self) -> None:
        if not (self.to or self.status):
            raise ValueError("a test needs `to` or `status`")


@dataclass(frozen=True, kw_only=True)
class Watch(_Section):
    every: _Duration = _setting("6h", "How often a link is checked.")
    broken_every: _Duration = _setting("1h", "How often it is checked while it is suspect or down.")
    lost_after: _Duration = _setting("7d", "How long it must be down before it counts as lost.")
    back_off_to: _Duration | None = _setting(
        None, "If set, a link that does not change is checked less often, up to this interval."
    )


@dataclass(frozen=True, kw_only=True)
class HostConfig(_Section):
    kind: Annotated[str, _After(values.check_host_kind)] | None = _setting(
        None, "Which host it is. This sets the other keys' defaults, and what an export writes."
    )
    root: Annotated[str, _After(values.check_root)] | None = _setting(
        None, "The site's URL, or its path on the host, such as `/docs/`."
    )
    index: Annotated[list[str], _OneOrMany] = _setting(
        list(DEFAULT_INDEXES), "The files that are served for a folder's address."
    )
    clean_urls: bool | None = _setting(None, "Whether the host serves `faq.html` for `faq`.")
    listings: bool = _setting(False, "Whether the host lists a folder that has no index file.")

    @property
    def rules(self) -> Host:
        kind = KINDS[self.kind] if self.kind else UNKNOWN
        clean_urls = kind.clean_urls if self.clean_urls is None else self.clean_urls
        return Host(tuple(self.index), clean_urls, self.listings, self.kind)


@dataclass(frozen=True, kw_only=True)
class WrittenSettings(_Section):
    """What a settings file may hold."""

    version: Annotated[int, _After(values.check_version)] = _setting(
        values.VERSION, "The version of this file's format."
    )
    base: Annotated[str, _After(values.check_base)] | None = _setting(
        None, "Where the pages are: a folder, relative to this file, or a URL to crawl."
    )
    lrn: _Lrn | None = _setting(None, "The public URL that this site's LRNs start with.")
    site: _FolderUrl | None = _setting(
        None, "The site's URL, if the resolver does not serve the pages. Names redirect there."
    )
    start: Annotated[list[Annotated[str, _After(values.check_local)]], _OneOrMany] = _setting(
        [], "The pages where a crawl begins. The first is the start page."
    )
    queries: Annotated[list[Annotated[str, _After(values.check_parameter)]], _OneOrMany] | None = _setting(
        None, "Query parameters that tell a crawled site's pages apart, such as `p` in `?p=12`."
    )
    exclude: _PatternList = _setting([], "Private files, which are never named, described or served.")
    include: _PatternList = _setting([], "Files to publish in addition to those that are public by default.")
    unnamed: _PatternList = _setting([], "Files and anchors that are served, but get no names.")
    despite_htaccess: _PatternList = _setting(
        [], "Folders to publish although their own `.htaccess` may restrict access."
    )
    publish: Annotated[Literal["all", "marked"], _AnyCase] = _setting(
        "all", "`all` gives each page and section a short name; `marked`, only those you pin or mark."
    )
    deliver: Annotated[Literal["redirect", "inline"], _AnyCase] = _setting(
        "redirect", "Whether a short name answers with a `redirect`, or `inline` with the page itself."
    )
    forward: bool = _setting(True, "Whether pages get the script that forwards old links to sections.")
    cors: Annotated[Literal["names", "all", "none"], _AnyCase] = _setting(
        "names",
        "What other sites' scripts may read: `names`, `all` or `none`.",
    )
    names: dict[Annotated[str, _After(values.check_name)], Annotated[str, _After(values.check_target)]] = (
        _setting({}, "Names that you pin, each to an address in the site or to a URL.")
    )
    links: dict[str, Annotated[Link, _Before(values.link_or_its_lrn)]] = _setting(
        {}, "The other sites that you link to by name."
    )
    rules: list[WrittenRule] = _setting([], "Redirect rules, in the order in which they are tried.")
    tests: list[WrittenTest] = _setting(
        [], "The answers that you expect for some names. `lrn check` tests them."
    )
    host: HostConfig = _setting(
        HostConfig(),
        "Which static host serves the site, and how it maps addresses to files.",
    )
    sources: Annotated[list[str], _OneOrMany] = _setting(
        [], "The folders with your Markdown, reStructuredText or AsciiDoc, relative to this file."
    )
    ignore: Annotated[list[str], _OneOrMany] = _setting([], "Links that `lrn check` skips.")
    owner: Annotated[list[Annotated[str, _After(values.check_email)]], _OneOrMany] = _setting(
        [], "The email addresses that are notified about watched links."
    )
    protect: _PatternList = _setting([], "Pages whose external links are protected.")
    protect_scripts: Annotated[list[str], _OneOrMany] = _setting(
        [], "URLs to protect even though they have a query or are under `cgi-bin`."
    )
    watch: Watch = _setting(Watch(), "How often watched links are checked.")
    history: bool = _setting(False, "Whether each build saves a version of the pages that changed.")


@dataclass(frozen=True, kw_only=True)
class Settings(WrittenSettings):
    """Settings with where they were written, and what follows from them."""

    lines: dict[tuple[str, ...], int] = field(default_factory=dict)  # of each key in the file
    #: For each pattern that hides files, by its keys in the file, all that it is taken to mean.
    readings: dict[tuple[str, ...], list[str]] = field(default_factory=dict)

    @property
    def publishing(self) -> Publishing:
        return Publishing(self.exclude, self.include, self.despite_htaccess, self.root_url)

    @property
    def root_url(self) -> str | None:
        """The URL that the pages of a folder have on their host. Its origin may be `NOWHERE`."""
        return join(self.site or NOWHERE, self.host.root) if self.host.root else self.site

    def line_of(self, *keys: str) -> int | None:
        return self.lines.get(keys)

    def rule_book(self, file: str) -> RuleBook:
        def origin(key: str, index: int) -> Origin:
            return Origin(file, self.line_of(key, str(index)) or 0)

        return RuleBook(
            [rule.as_rule(origin("rules", index)) for index, rule in enumerate(self.rules)],
            [
                Expectation(
                    test.name.removeprefix("/"), test.to, test.status, test.accept, origin("tests", index)
                )
                for index, test in enumerate(self.tests)
            ],
        )

    @property
    def base_url(self) -> str | None:
        """The folder to crawl, if the base is a URL."""
        return values.check_site(self.base) if self.base and is_web_url(self.base) else None

    @property
    def base_folder(self) -> str | None:
        return None if self.base_url else self.base

    @property
    def hosted_at(self) -> str | None:
        return self.site or self.base_url

    @property
    def named_urls(self) -> list[str]:
        """Their origins may be private ones, since the author wrote them."""
        others = [url for link in self.links.values() for url in (link.lrn, *link.was)]
        urls = [self.base, self.lrn, self.site, self.host.root, *self.names.values(), *others]
        urls += [target for rule in self.rules for target in rule.to.values()]
        return [url for url in urls if url and is_web_url(url)]

    @property
    def start_paths(self) -> list[str]:
        if not self.start and self.base and self.base_url and is_page(self.base):
            return [Location.of(self.base.removeprefix(self.base_url)).path]
        return [Location.of(start).path for start in self.start] or [INDEX]
