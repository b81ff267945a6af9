"""The media types that get special treatment."""

BINARY = "application/octet-stream"
HTML = "text/html"
HTML_TYPES = (HTML, "application/xhtml+xml")
PDF = "application/pdf"
SVG = "image/svg+xml"
TEXT = "text/plain"

IMAGE_SUFFIXES = (".avif", ".bmp", ".gif", ".ico", ".jpeg", ".jpg", ".png", ".svg", ".webp")


def is_xml(media_type: str) -> bool:
    return media_type.endswith(("/xml", "+xml"))


def is_textual(media_type: str) -> bool:
    """Says whether people can read it as it is: pages, plain text, CSV, JSON, XML, feeds, scripts."""
    return media_type.startswith("text/") or media_type.endswith(("json", "xml", "yaml", "toml", "script"))
