"""The media types that get special treatment."""

HTML = "text/html"
HTML_TYPES = (HTML, "application/xhtml+xml")
PDF = "application/pdf"
SVG = "image/svg+xml"
TEXT = "text/plain"
