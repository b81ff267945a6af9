"""The media types that get special treatment."""

HTML = "text/html"
HTML_TYPES = (HTML, "application/xhtml+xml")
PDF = "application/pdf"
SVG = "image/svg+xml"
TEXT = "text/plain"

IMAGE_SUFFIXES = (".avif", ".bmp", ".gif", ".ico", ".jpeg", ".jpg", ".png", ".svg", ".webp")


def is_xml(media_type: str) -> bool:
    return media_type.endswith(("/xml", "+xml"))
