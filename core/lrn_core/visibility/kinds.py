"""What a file's name, and for keys its first lines, say about whether it is meant for readers."""

import re
from enum import StrEnum
from pathlib import Path

from lrn_core.addresses.paths import is_page, leaf_of


class Why(StrEnum):
    """Why a file is private. Each reads well after "it is"."""

    EXCLUDED = "excluded"
    OURS = "WebLinker's own"
    DOTTED = "a dot file"
    MISNAMED = "named with characters that an address cannot hold"
    OUTSIDE = "a symbolic link to something private or outside"
    GUARDED = "a folder with its own .htaccess"
    DENIED = "denied by .htaccess"
    IGNORED = "ignored by git"
    SCRIPT = "a server script"
    BACKUP = "a backup"
    KEY = "a key"
    UNLINKED = "not plainly for the web, and no page links to it"


_USUAL = {
    "styles and scripts": "css js mjs cjs map wasm webmanifest appcache htc xsl xslt",
    "pictures": "apng avif bmp cur gif heic ico jfif jpeg jpg jxl png svg svgz tif tiff webp",
    "fonts": "eot otf ttc ttf woff woff2",
    "sound": "aac flac m4a mid mp3 oga ogg opus wav",
    "film": "avi m3u8 m4s m4v mkv mov mp4 mpd mpeg mpg ogv swf webm",
    "subtitles and scenes": "glb gltf lottie srt usdz vtt",
    "documents": "doc docx epub ipynb mobi odp ods odt pdf ppt pptx ps rtf txt xls xlsx",
    "data": "atom bib csv geojson gpx ics json kml opml rss topojson tsv vcf xml xsd",
    "linked data": "jsonld n3 nt owl rdf ttl",
    "search indexes": "inv pagefind pf_filter pf_fragment pf_index pf_meta st",
    "archives and installers": "7z apk appimage bz2 deb dmg exe iso jar msi pkg rar rpm tar tgz whl xz zip",
    "signatures": "asc md5 sha1 sha256 sha512 sig",
}
_USUAL_SUFFIXES = frozenset(" ".join(_USUAL.values()).split())
_FOR_HOSTS = (".nojekyll", "cname", "_headers", "_redirects")
WELL_KNOWN = ".well-known"
USUAL_DOT_NAMES = (".nojekyll", WELL_KNOWN)

# These end like web files, but are a project's own. They are matched against a path in lower case.
_PROJECT_FILES = (
    r"(?:^|/)(?:node_modules|bower_components|site-packages|__pycache__)/"
    r"|(?:^|/)(?:package(?:-lock)?|composer|[jt]sconfig|appsettings[\w.]*)\.json$"
    r"|(?:^|[/_-])(?:secrets?|credentials?|passwords?|tokens?|keys)\.(?:json|csv|xml|xlsx?)$"
    r"|(?:^|[/_-])(?:secrets|credentials|passwords|tokens)\.txt$|(?:^|/)(?:secret|password|token)\.txt$"
    r"|(?:^|/)(?:client[_-]secret|service[_-]account)[^/]*\.json$"
    r"|(?:^|[/_-])(?:backup|dump)[\w-]*\.(?:zip|tar|tgz|7z)$"
)
_NEVER = {
    Why.BACKUP: r"(?:~|\.(?:bak|backup|old|orig|rej|save|sw[op]|tmp)|(?:^|/)#[^/]*#)$",
    Why.SCRIPT: r"\.(?:php\d?|phtml|phar|f?cgi|wsgi|as[hm]x|aspx?|cshtml|jspx?|cf[cm])$|(?:^|/)cgi-bin/",
    Why.KEY: r"(?:^|/)(?:id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|\.?htpasswd)$|\.(?:p12|pfx|jks|ppk|kdbx)$",
}
_MAY_HOLD_A_KEY = ("", "asc", "json", "key", "pem", "txt")
_PRIVATE_KEY = rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)"
_KEY_BYTES = 16 * 1024


def is_usual(path: str) -> bool:
    """Says whether files of this kind are public even if no page links to them."""
    path = path.lower()
    if re.search(_PROJECT_FILES, path):
        return False
    is_for_host = leaf_of(path) in _FOR_HOSTS or WELL_KNOWN in path.split("/")
    return is_page(path) or _suffix(path) in _USUAL_SUFFIXES or is_for_host


def why_never_public(root: Path, path: str) -> Why | None:
    """Returns the reason, if this is a kind of file that not even a link makes public."""
    if is_page(path):
        return None
    why = next((why for why, pattern in _NEVER.items() if re.search(pattern, path.lower())), None)
    return why or (Why.KEY if _suffix(path) in _MAY_HOLD_A_KEY and _holds_a_key(root / path) else None)


def _suffix(path: str) -> str:
    _, dot, suffix = leaf_of(path).lower().rpartition(".")
    return suffix if dot else ""


def _holds_a_key(file: Path) -> bool:
    try:
        is_small = file.is_file() and file.stat().st_size <= _KEY_BYTES
        return is_small and re.search(_PRIVATE_KEY, file.read_bytes()) is not None
    except OSError:
        return False
