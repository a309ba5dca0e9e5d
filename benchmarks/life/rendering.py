"""Headers and paragraphs to bytes. Written by hand, as the email package is ten times slower."""

import base64
import binascii
import html
import re
from email.header import Header

from benchmarks.life.phrasing import Pen

LINK = re.compile(r"<<(.+?)>>")
ESCAPED_LINK = re.compile(r"&lt;&lt;(.+?)&gt;&gt;")


def subject_header(subject: str) -> str:
    return "Subject: " + (subject if subject.isascii() else Header(subject, "utf-8").encode())


def render(pen: Pen, headers: list[str], body: str, layout: str, attachment: str, container: str) -> bytes:
    """`layout` is "plain", or the name of a page in the wording's habits."""
    paragraphs = [line for line in body.splitlines() if line.strip()]
    if layout == "plain":
        content = _plain(pen, paragraphs)
    else:
        content = _html(pen, paragraphs, layout)
        if pen.voice.pick("plain alternative", (True, True, False)):
            content = _multipart(pen, "alternative", [_plain(pen, paragraphs), content])
    if attachment:
        content = _multipart(pen, container, [content, attachment])
    lines = [line for block in headers for line in block.splitlines() if line]
    return "\n".join([*lines, "MIME-Version: 1.0", content]).replace("\n", "\r\n").encode()


def _plain(pen: Pen, paragraphs: list[str]) -> str:
    text = LINK.sub(lambda link: f"{link[1]}: {pen.write('{url}')}", "\n\n".join(paragraphs))
    return _part(pen, "plain", text)


def _html(pen: Pen, paragraphs: list[str], layout: str) -> str:
    row = pen.write(f"{{{layout}_row}}")
    rows = "\n".join(row.replace("TEXT", html.escape(text, quote=False)) for text in paragraphs)
    rows = ESCAPED_LINK.sub(lambda link: f'<a href="{pen.write("{url}")}">{link[1]}</a>', rows)
    return _part(pen, "html", pen.write(f"{{{layout}_page}}").replace("ROWS", rows))


def _part(pen: Pen, subtype: str, text: str) -> str:
    encoding = pen.write("{encoding}")
    data = f"{text}\n".encode()
    encoded = base64.encodebytes(data) if encoding == "base64" else binascii.b2a_qp(data)
    head = f"Content-Type: text/{subtype}; charset=utf-8\nContent-Transfer-Encoding: {encoding}"
    return f"{head}\n\n{encoded.decode()}"


def _multipart(pen: Pen, subtype: str, parts: list[str]) -> str:
    boundary = pen.write("[----=_Part_|b1_|000000000000|_av-]{%16}")
    body = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="{boundary}"\n\n{body}--{boundary}--\n'
