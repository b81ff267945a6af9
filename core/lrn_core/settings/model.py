"""Every setting, declared once with its help. A test holds docs/settings.md to this."""

import re
from typing import Annotated, Any, Literal, Self

import ada_url
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    model_validator,
)

from lrn_core.addresses.host import DEFAULT_INDEXES, Host
from lrn_core.addresses.kinds import KINDS, UNKNOWN
from lrn_core.addresses.paths import INDEX, Location, is_page, is_url, is_web_url
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.durations import seconds_of
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.conditions import parse_clause
from lrn_core.rules.file import RuleBook
from lrn_core.rules.rule import ANY_TYPE, Expectation, Match, Origin, Query, Rule
from lrn_core.spelling import did_you_mean
from lrn_core.visibility.folders import Publishing
from lrn_core.visibility.patterns import compile_patterns, is_plain

VERSION = 1


def _web_url(value: str) -> str:
    if not is_web_url(value) or not ada_url.check_url(value):
        raise ValueError(f"{value!r} is not a URL that starts with http:// or https://")
    return ada_url.normalize_url(value)


def _bare_url(value: str) -> str:
    url = ada_url.URL(_web_url(value))
    if url.search or url.hash or url.username:
        raise ValueError(f"{value!r} must have no query, fragment or user name")
    return url.origin + url.pathname


def check_site(value: str) -> str:
    url = _bare_url(value)
    return url.rpartition("/")[0] + "/" if is_page(url) else url.rstrip("/") + "/"


def check_base(value: str) -> str:
    return _bare_url(value) if "://" in value else value.replace("\\", "/")


def check_lrn(value: str) -> str:
    return (value if re.fullmatch(r"(/[^/?#\\]+)+/?", value) else _bare_url(value)).rstrip("/")


def check_root(value: str) -> str:
    if "://" in value:
        return check_site(value)
    if re.search(r"[?#:\\]", value):
        raise ValueError(f"{value!r} is neither a URL nor a path such as /docs/")
    return f"/{value.strip('/')}/".replace("//", "/")


def check_host_kind(value: str) -> str:
    kind = re.sub(r"[\s_-]+", "-", value.lower())
    titles = {host.title.lower().replace(" ", "-"): name for name, host in KINDS.items()}
    if kind not in KINDS and kind not in titles:
        advice = did_you_mean(kind, KINDS, f"Choose from {', '.join(KINDS)}")
        raise ValueError(f"{value!r} is no kind of host. {advice}")
    return titles.get(kind, kind)


def _local(value: str) -> str:
    value = value.replace("\\", "/").removeprefix("./").lstrip("/")
    if is_url(value) or not is_plain(Location.of(value).path):
        raise ValueError(f"{value!r} is not a path below the base")
    if "?" in value.partition("#")[0]:
        raise ValueError(f"{value!r} has a query, which only a full URL may have")
    return value or INDEX


def check_target(value: str) -> str:
    if not value:
        raise ValueError("the target is missing. If it starts with #, write the page before it")
    return _web_url(value) if "://" in value else _local(value)


def check_name(value: str) -> str:
    if not is_plain(value) or re.search(r"[\x00-\x1f]", value):
        raise ValueError(f"{value!r} cannot be a name: no part of a name is empty or starts with a dot")
    return value


def check_pattern(value: str) -> str:
    value = value.replace("\\", "/")  # as typed on Windows; read as an escape, it would hide nothing
    try:
        compile_patterns((value,))
    except (ValueError, re.error):
        raise ValueError(f"{value!r} is not a pattern; write it as in .gitignore") from None
    return value


def check_parameter(value: str) -> str:
    key = value.strip("?&=")
    if not re.fullmatch(r"[^\s,;&=?#/]+", key):
        raise ValueError(
            f"{value!r} is not the name of one parameter. For ?p=12 and ?page=2, write [p, page]"
        )
    return key


def _known_version(value: int) -> int:
    if value > VERSION:
        raise ValueError(f"this WebLinker reads settings up to version {VERSION}. Upgrade it")
    return value


def _duration(value: str) -> str:
    seconds_of(value)
    return value


def is_email(text: str) -> bool:
    return re.fullmatch(r'[^\s<>@,;:"()]+@[\w.-]+', text) is not None


def _address(value: str) -> str:
    """Of `Ann <ann@agri.org>`, only the address is kept."""
    address = re.sub(r"^[^<>@]*<(.*)>$", r"\1", value).removeprefix("mailto:")
    if not is_email(address):
        raise ValueError(f"{value!r} is not one email address")
    return address


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _by_media_type(value: Any) -> Any:
    return {ANY_TYPE: value} if isinstance(value, str) else value


def _link_or_its_lrn(value: Any) -> Any:
    return {"lrn": value} if isinstance(value, str) else value


_OneOrMany = BeforeValidator(_one_or_many)
_AnyCase = BeforeValidator(_lower)
_Lrn = Annotated[str, AfterValidator(check_lrn)]
_FolderUrl = Annotated[str, AfterValidator(check_site)]
_Duration = Annotated[str, AfterValidator(_duration)]
_PatternList = Annotated[list[Annotated[str, AfterValidator(check_pattern)]], _OneOrMany]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)


class Link(_Section):
    lrn: _Lrn = Field(
        description="The other infostructure's LRN, or the URL of its `frags.txt` or `objects.inv`."
    )
    was: Annotated[list[_FolderUrl], _OneOrMany] = Field(
        [], description="Addresses of its pages. Plain links below them become LRNs."
    )

    @property
    def is_inventory(self) -> bool:
        return self.lrn.endswith(".inv")

    @property
    def folder(self) -> str:
        """What its LRNs start with."""
        return re.sub(r"/[^/]*\.(txt|inv)$", "", self.lrn) + "/"


class WrittenRule(_Section):
    exact: str | None = Field(None, description="It matches this name.")
    prefix: str | None = Field(
        None, description="It matches names that start so. The rest is added to the target."
    )
    regex: str | None = Field(
        None,
        description="It matches whole names. In the target, `$1` to `$9` are its groups, and `$0` all.",
    )
    to: Annotated[dict[str, str], BeforeValidator(_by_media_type)] = Field(
        {}, description="The target, or one for each media type."
    )
    status: int = Field(302, description="301, 302, 303, 307 or 308; with no target, 403, 404, 406 or 410.")
    ignore_case: bool = Field(False, description="Whether it matches in any letter case.")
    when: Annotated[list[str], _OneOrMany] = Field(
        [], description="Conditions that must all hold, such as `accept ~ text/turtle`."
    )
    query: Annotated[Query, _AnyCase] = Field(
        Query.PASS,
        description="`pass` the query on unless the target has one, `add` it to that, or `drop` it.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.as_rule(Origin("", 0))
        return self

    def as_rule(self, origin: Origin) -> Rule:
        patterns = [(match, pattern) for match in Match if (pattern := getattr(self, match)) is not None]
        if len(patterns) != 1:
            raise ValueError("a rule has one of `exact`, `prefix` and `regex`")
        when = tuple(map(parse_clause, self.when))
        return checked_rule(
            Rule(*patterns[0], self.status, self.ignore_case, self.to, origin, when, self.query)
        )


class WrittenTest(_Section):
    name: str = Field(alias="from", description="The name to ask for.")
    to: str = Field("", description="Where it must lead.")
    status: int = Field(0, description="The status that it must have.")
    accept: str = Field("", description="The `Accept` header to ask with.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.to or self.status):
            raise ValueError("a test needs `to` or `status`")
        return self


class Watch(_Section):
    every: _Duration = Field(default="6h", description="How often a link is checked.")
    broken_every: _Duration = Field(default="1h", description="How often, while it is suspect or down.")
    lost_after: _Duration = Field(default="7d", description="How long it must be down to be called lost.")
    back_off_to: _Duration | None = Field(
        default=None, description="If set, a link that does not change is checked less often, down to this."
    )


class HostConfig(_Section):
    kind: Annotated[str, AfterValidator(check_host_kind)] | None = Field(
        default=None, description="Which host it is. That sets the other keys, and what an export writes."
    )
    root: Annotated[str, AfterValidator(check_root)] | None = Field(
        default=None, description="The site's URL, or its path on the host, such as `/docs/`."
    )
    index: Annotated[list[str], _OneOrMany] = Field(
        default=list(DEFAULT_INDEXES), description="The files that answer for a folder."
    )
    clean_urls: bool | None = Field(default=None, description="Whether `faq` reaches `faq.html`.")
    listings: bool = Field(
        default=False, description="Whether a folder with no index file answers with a listing."
    )

    @property
    def rules(self) -> Host:
        kind = KINDS[self.kind] if self.kind else UNKNOWN
        clean_urls = kind.clean_urls if self.clean_urls is None else self.clean_urls
        return Host(tuple(self.index), clean_urls, self.listings, self.kind)


class Settings(_Section):
    version: Annotated[int, AfterValidator(_known_version)] = Field(
        VERSION, description="The version of this file's format."
    )
    base: Annotated[str, AfterValidator(check_base)] | None = Field(
        None, description="The pages: a folder, relative to this file, or a URL."
    )
    lrn: _Lrn | None = Field(None, description="This infostructure's public LRN.")
    site: _FolderUrl | None = Field(
        None, description="Where the pages are hosted, if not by the resolver. Names redirect there."
    )
    start: Annotated[list[Annotated[str, AfterValidator(_local)]], _OneOrMany] = Field(
        [], description="Where a crawl begins. The first is the start page."
    )
    queries: Annotated[list[Annotated[str, AfterValidator(check_parameter)]], _OneOrMany] | None = Field(
        None, description="Parameters that tell a crawled site's pages apart, such as `p` in `?p=12`."
    )
    exclude: _PatternList = Field([], description="Private files: never named, described or served.")
    include: _PatternList = Field(
        [], description="Files to publish besides those that are public by default."
    )
    unnamed: _PatternList = Field([], description="Files and anchors that are served but given no names.")
    despite_htaccess: _PatternList = Field(
        [], description="Folders to publish although their own `.htaccess` may guard them."
    )
    publish: Annotated[Literal["all", "marked"], _AnyCase] = Field(
        "all", description="`all` mints a short name for every page and section; `marked` mints none."
    )
    deliver: Annotated[Literal["redirect", "inline"], _AnyCase] = Field(
        "redirect", description="How a short name answers: with a `redirect`, or `inline` with the page."
    )
    forward: bool = Field(True, description="Whether pages get the script that forwards old deep links.")
    cors: Annotated[Literal["names", "all", "none"], _AnyCase] = Field(
        "names",
        description="What other sites' scripts may read: `names`, `all` or `none`.",
    )
    names: dict[Annotated[str, AfterValidator(check_name)], Annotated[str, AfterValidator(check_target)]] = (
        Field({}, description="Pinned names, each with a place below the base or a URL.")
    )
    links: dict[str, Annotated[Link, BeforeValidator(_link_or_its_lrn)]] = Field(
        {}, description="Other infostructures, by the names that logical links use."
    )
    rules: list[WrittenRule] = Field([], description="Redirects for names that no robot can list, in order.")
    tests: list[WrittenTest] = Field([], description="What names must answer. `lrn check` runs them.")
    host: HostConfig = Field(
        HostConfig(), description="How the host that serves the folder answers addresses."
    )
    sources: Annotated[list[str], _OneOrMany] = Field(
        [], description="Folders with the Markdown, reStructuredText or AsciiDoc, relative to this file."
    )
    ignore: Annotated[list[str], _OneOrMany] = Field([], description="Links that `lrn check` passes over.")
    owner: Annotated[list[Annotated[str, AfterValidator(_address)]], _OneOrMany] = Field(
        [], description="Who is emailed about watched links."
    )
    protect: _PatternList = Field([], description="Pages whose outside links become watched link names.")
    protect_scripts: Annotated[list[str], _OneOrMany] = Field(
        [], description="URLs to protect although they have a query or are under `cgi-bin`."
    )
    watch: Watch = Field(Watch(), description="When watched links are checked.")

    history: bool = Field(False, description="Whether each build saves a version of the pages that changed.")

    _lines: dict[tuple[str, ...], int] = PrivateAttr(default_factory=dict)

    #: For each pattern that hides files, by its keys in the file, all that it is taken to mean.
    _readings: dict[tuple[str, ...], list[str]] = PrivateAttr(default_factory=dict)

    def hiding_patterns(self) -> dict[tuple[str, ...], list[str]]:
        return self._readings

    @property
    def publishing(self) -> Publishing:
        return Publishing(self.exclude, self.include, self.despite_htaccess, self.root_url)

    @property
    def root_url(self) -> str | None:
        """The URL that the pages of a folder have on their host. Its origin may be `NOWHERE`."""
        return join(self.site or NOWHERE, self.host.root) if self.host.root else self.site

    def line_of(self, *keys: str) -> int | None:
        return self._lines.get(keys)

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
        return check_site(self.base) if self.base and is_web_url(self.base) else None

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
