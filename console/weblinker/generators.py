"""What the MkDocs plug-in and the Sphinx extension share: naming and exporting a site once it is written."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

import weblinker
from lrn_core import environment, home
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure

Logger = logging.Logger | logging.LoggerAdapter[logging.Logger]

_DEFAULT_NAME = "DOCS"
_MOST_LISTED = 5

#: The variables that a host sets on its own build machines.
_HOSTS = {
    "READTHEDOCS": "readthedocs",
    "NETLIFY": "netlify",
    "CF_PAGES": "cloudflare",
    "WORKERS_CI": "cloudflare",
    "VERCEL": "vercel",
}
_BUILD_MACHINES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD", "JENKINS_URL", *_HOSTS)


class Options(NamedTuple):
    """What the author may set in the generator's configuration."""

    name: str | None
    directory: str | None  # from that configuration
    frozen: bool | None


class Generated(NamedTuple):
    """What a generator knows of the site that it wrote."""

    configuration: Path
    output: Path
    url: str | None
    host: str | None = None


def publish(site: Generated, options: Options, log: Logger) -> bool:
    """Builds the table and exports it into the site. Returns whether there was no error."""
    try:
        with LrnError.for_os_errors():
            return _publish(site, options, log)
    except LrnError as error:
        log.error("WebLinker: %s", error)
        return False


def _publish(site: Generated, options: Options, log: Logger) -> bool:
    from lrn_robot.names import adding

    frozen = _is_frozen() if options.frozen is None else options.frozen
    infostructure = _infostructure_of(site, options)
    directory, name = infostructure
    before = _table(infostructure)
    if frozen and not before:
        log.warning(
            "WebLinker: %s has no table of names and a frozen build makes none, so no old link is forwarded. "
            "Build the site once on your own machine, and commit %s.",
            name,
            _shown(directory),
        )
    if not infostructure.settings_file.exists():
        if frozen:
            return True
        added = adding.add(directory, name, str(site.output))
        log.info("WebLinker: %s", f"wrote {_shown(infostructure.settings_file)}. {added.about_host}".strip())

    built = weblinker.build(name, directory=directory, base=site.output, frozen=frozen)
    _report(built.findings, log)
    _report_names(built, infostructure, log)
    if not frozen and _table(infostructure) != before:
        log.info("WebLinker: commit %s, or the next build elsewhere forgets these names.", _shown(directory))
    if not built.ok:
        return False

    host = site.host or next((kind for variable, kind in _HOSTS.items() if os.environ.get(variable)), None)
    root = os.environ.get("READTHEDOCS_CANONICAL_URL") or site.url or None  # the first has the version too
    exported = weblinker.export_static(name, directory=directory, base=site.output, host=host, root=root)
    _report(exported.findings, log)
    return exported.ok


def _is_frozen() -> bool:
    """Says whether this is a build machine, where a new name would be published and then forgotten."""
    if chosen := os.environ.get("LRN_FROZEN", "").lower():
        return chosen not in ("0", "false", "no")
    return any(map(os.environ.get, _BUILD_MACHINES))


def _infostructure_of(site: Generated, options: Options) -> Infostructure:
    """Returns the site's infostructure, or the one to start for it."""
    from lrn_robot.names import adding
    from lrn_robot.names.host_signs import folders_around

    beside = site.configuration.parent
    if options.directory:
        directories = [beside / options.directory]
    elif os.environ.get("LRN_DIR"):
        directories = [environment.directory()]
    else:
        directories = [folder / environment.DEFAULT_DIRECTORY for folder in (*folders_around(beside), Path())]
    for directory in directories:
        known = home.infostructures(directory)
        if name := home.match_case(options.name, known) if options.name else _name_among(known, site):
            return known[name]
    new = adding.named(directories[0], options.name or _DEFAULT_NAME)
    if new.settings_file.exists():
        fix = "Give this site another name, in the generator's options for WebLinker."
        raise LrnError(f"{new.name} is another site's", fix, file=new.settings_file)
    return new


def _name_among(known: dict[str, Infostructure], site: Generated) -> str | None:
    """Returns the one whose base is the output, or else the only one that may be this site's."""
    from lrn_core.settings.file import read_settings

    folders = {name: read_settings(one.settings_file).base_folder for name, one in known.items()}
    bases = {name: known[name].base(folder).resolve() for name, folder in folders.items() if folder}
    names = [name for name, base in bases.items() if base == site.output.resolve()]
    names = names or [name for name, base in bases.items() if not _is_another_sites(base, site)]
    if len(names) > 1:
        fix = "Give its name in the generator's options for WebLinker."
        raise LrnError(f"any of {', '.join(names)} may be this site's", fix, file=known[names[0]].directory)
    return names[0] if names else None


def _is_another_sites(base: Path, site: Generated) -> bool:
    """Says whether a base lies nearer to another configuration, as where one repository has two sites."""
    files = (folder / site.configuration.name for folder in base.parents)
    nearest = next(filter(os.path.isfile, files), None)
    return nearest is not None and nearest.parent != site.configuration.parent.resolve()


def _table(infostructure: Infostructure) -> list[bytes]:
    files = (infostructure.names_file, infostructure.prints_file)
    return [file.read_bytes() for file in files if file.exists()]


def _report(findings: list[weblinker.Finding], log: Logger) -> None:
    for finding in findings:
        place = ":".join(str(part) for part in (finding.page, finding.line) if part)
        level = logging.ERROR if finding.severity == "error" else logging.WARNING
        log.log(level, "WebLinker: %s", ": ".join(filter(None, (place, finding.link, finding.problem))))


def _report_names(built: weblinker.Build, infostructure: Infostructure, log: Logger) -> None:
    if built.moved:
        log.info("WebLinker: moved %s", _listed([f"{name.name} to {name.target}" for name in built.moved]))
    if built.undecided:
        review = f"lrn --dir {_shown(infostructure.directory)} review {infostructure.name}"
        log.warning("WebLinker: lost %s. Run `%s`.", _listed([name.name for name in built.undecided]), review)


def _listed(items: list[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _shown(path: Path) -> str:
    try:
        return os.path.relpath(path)
    except ValueError:  # it is on another drive
        return str(path)
