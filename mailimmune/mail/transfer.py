"""Transfer encodings (RFC 2045, section 6), decoded as far as they can be: a fetch may end anywhere."""

import binascii
import re

_NOT_BASE64 = bytes(byte for byte in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([byte])))
_LIST_FOOTER = re.compile(rb"\n(?:--|__)")
_UU_LINE = re.compile(rb"^[!-M][ -`]{1,60}$", re.MULTILINE)


def decode_body(body: bytes, encoding: str) -> bytes:
    if encoding.startswith("quoted"):
        return binascii.a2b_qp(body)
    if encoding.startswith("base64") and not _is_prose(body):
        return decode_base64(_LIST_FOOTER.split(body, maxsplit=1)[0])
    if "uue" in encoding:
        return b"".join(map(_decode_uu_line, _UU_LINE.findall(body)))
    return body


def decode_base64(data: bytes) -> bytes:
    """Skip stray characters, supply missing padding, and carry on after padding in the middle."""
    runs = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs if run)


def _is_prose(body: bytes) -> bool:
    """Some gateways decode a body and leave its label. Base64 has no spaces between words."""
    return body.lstrip()[:76].partition(b"\n")[0].rstrip().count(b" ") > 1


def _decode_uu_line(line: bytes) -> bytes:
    try:
        return binascii.a2b_uu(line)
    except binascii.Error:
        return b""
