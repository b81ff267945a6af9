"""The site as its table remembers it, which is the old side of a build's match."""

from sys import intern

from lrn_core.addresses.paths import is_page
from lrn_core.names.record import Kind, Records, State
from lrn_robot.match.fingerprints import Fingerprint
from lrn_robot.match.old_site import OldSite
from lrn_robot.names.asking import keeps_its_question
from lrn_robot.site.survey import Survey


def old_site(records: Records, fingerprints: list[Fingerprint], survey: Survey) -> OldSite:
    """Returns the site as the table remembers it. Addresses come from the names that follow each content."""
    old = OldSite.empty()
    old.fingerprints.extend(fingerprints)
    for record in sorted(records.values(), key=lambda record: record.state is State.LIVE):
        if record.content and (place := record.location):
            old.paths[record.content] = intern(place.path)
            if record.kind is Kind.ANCHOR and place.fragment and not record.minor:
                old.anchors[record.content].append(intern(place.fragment))
        if record.resolves or (record.state is State.LOST and not keeps_its_question(record)):
            old.in_use.add(record.content)
    present = {fingerprint.id for fingerprint in fingerprints if not fingerprint.is_lost}
    for record in records.values():
        if record.kind is Kind.PATH:
            old.content_at[record.name] = record.own_content or record.content
            if record.own_content and record.own_content not in present:
                old.paths.setdefault(record.own_content, record.name)
    # Where a fingerprint has gone missing, and so has its place, the address and the heading are left.
    known = {fingerprint.id for fingerprint in fingerprints}
    unknown = old.paths.keys() - known
    bare = [
        record
        for record in records.values()
        if record.content in unknown and record.is_address and record.resolves
    ]
    bare.sort(key=lambda record: record.kind is Kind.PATH)  # so that a page is not taken for its title
    places = {record.content: place for record in bare if (place := record.location)}
    gone = {content: place for content, place in places.items() if not survey.has(place)}
    old.add_addresses(
        gone, headings={r.content: r.description for r in bare if is_page(old.paths[r.content])}
    )
    return old._replace(judged={record.content for record in records.values() if record.ask})
