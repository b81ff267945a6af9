"""Replacing stretches of a text file while every other byte stays as it is.

Each byte stands for one character here. Markup is ASCII, so it can be found without decoding the rest.
"""

import re

_SHIFTED_RUN = re.compile(rb"\x1b(?:\$[@B]|\(I)[^\x1b]*")  # ISO-2022-JP spells its text in ASCII bytes
_DOUBLE_BYTES = {  # whose second byte may look like a backslash or a brace
    "shift_jis": rb"[\x81-\x9f\xe0-\xfc][\x40-\xfe]",
    **dict.fromkeys(["gbk", "gb18030", "big5"], rb"[\x81-\xfe][\x40-\xfe]"),
}


class Splicer:
    def __init__(self, data: bytes, encoding: str) -> None:
        encoding = encoding.lower()
        self._wide = encoding if encoding.startswith("utf-16") else None
        if self._wide:
            data, self._odd_byte = data[: len(data) & ~1], data[len(data) & ~1 :]
            data = data.decode(self._wide, "surrogatepass").encode("utf-8", "surrogatepass")
        self._data = data
        self._splices: list[tuple[int, int, bytes]] = []
        self.text = _as_characters(data, encoding)

    def splice(self, start: int, end: int, markup: str) -> None:
        self._splices.append((start, end, markup.encode("ascii", "xmlcharrefreplace")))

    def result(self) -> bytes:
        pieces = []
        done = 0
        for start, end, replacement in sorted(self._splices, key=lambda splice: splice[:2]):
            pieces += [self._data[done:start], replacement]
            done = end
        data = b"".join([*pieces, self._data[done:]])
        if self._wide:
            return data.decode("utf-8", "surrogatepass").encode(self._wide, "surrogatepass") + self._odd_byte
        return data


def _as_characters(data: bytes, encoding: str) -> str:
    if encoding == "iso-2022-jp":
        data = _SHIFTED_RUN.sub(lambda run: b"x" * len(run[0]), data)
    elif encoding in _DOUBLE_BYTES:
        data = re.sub(_DOUBLE_BYTES[encoding], b"xx", data)
    if data.startswith(b"\xef\xbb\xbf"):
        data = b"   " + data[3:]
    return data.decode("latin-1")
