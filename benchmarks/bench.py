"""What every part of the benchmarks is given: the corpora, scratch space and the docs to write to."""

import os
import platform
import re
import shutil
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mailimmune.errors import MailimmuneError

CHECKOUT = Path(__file__).parent.parent
DOCS = CHECKOUT / "docs"
# Timed as users install it: beside the benchmarks' scipy, nltk takes longer to import and more memory.
PRODUCT = CHECKOUT / ".venv/bin/mailimmune"


@dataclass(frozen=True)
class Bench:
    corpora: Path
    scratch: Path
    quick: bool
    docs: Path | None  # None when the figures are only to be shown

    def corpus(self, name: str) -> Path:
        """The folder of mbox files, unpacked if need be."""
        for folder in (self.corpora / name, self.scratch / name):
            if folder.is_dir():
                return folder
        archive = self.corpora / f"{name}.tar.xz"
        if not archive.is_file():
            raise MailimmuneError(
                f"{self.corpora} holds neither {name}/ nor {archive.name}.",
                "docs/benchmarks.md says what the corpora are.",
            )
        with tarfile.open(archive) as packed:
            packed.extractall(self.scratch, filter="data")
        return self.scratch / name

    def publish(self, page: str, name: str, markdown: str) -> None:
        """Show the text, and put it in the page between `<!-- name -->` and `<!-- /name -->`."""
        print(f"\n## {name}\n\n{markdown}", flush=True)
        if self.docs:
            path = self.docs / page
            text, found = re.subn(
                f"(<!-- {name} -->\n).*?(<!-- /{name} -->)",
                lambda marks: f"{marks[1]}{markdown}\n{marks[2]}",
                path.read_text(encoding="utf-8"),
                flags=re.DOTALL,
            )
            if not found:
                raise MailimmuneError(
                    f"{path} has no place for {name}.", f"Add <!-- {name} --> and its end mark."
                )
            path.write_text(text, encoding="utf-8")


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Markdown, with a column of names and then columns of figures."""
    rule = ["---", *["---:"] * (len(headings) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise MailimmuneError(
            f"The benchmarks need {' and '.join(missing)}.", f"On Debian: apt-get install {' '.join(missing)}"
        )


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"
