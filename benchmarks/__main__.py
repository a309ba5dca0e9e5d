"""Run the benchmarks, and refresh their figures in the docs."""

import compileall
import os
import sys
import tempfile
import time
from pathlib import Path
from pkgutil import resolve_name

import click

from benchmarks.bench import CHECKOUT, DOCS, Bench
from mailimmune.antigen.lexicon import open_lexicon
from mailimmune.errors import MailimmuneError

# Each part is a function that takes the Bench.
PARTS = {
    "life": "benchmarks.life.run:run",
    "kinds": "benchmarks.accuracy.kinds:run",
    "default": "benchmarks.accuracy.parts:default",
    "ablation": "benchmarks.accuracy.parts:ablation",
    "peers": "benchmarks.accuracy.parts:peers",
    "baselines": "benchmarks.accuracy.parts:baselines",
    "published": "benchmarks.accuracy.parts:published",
    "speed": "benchmarks.accuracy.speed:run",
    "live": "benchmarks.daemon.live:run",
    "arrival": "benchmarks.daemon.arrival:run",
    "scale": "benchmarks.daemon.scale:run",
    "crowd": "benchmarks.daemon.crowd:run",
}


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("corpora", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[--only PART...]")
@click.option("--only", is_flag=True, help=f"Run just the parts that follow: {', '.join(PARTS)}.")
@click.option("--quick", is_flag=True, help="Try everything on a little mail, and leave the docs alone.")
def main(corpora: Path, parts: tuple[str, ...], only: bool, quick: bool) -> None:
    """CORPORA holds the mailboxes, as .tar.xz archives or unpacked."""
    if only and not parts:
        raise click.UsageError(f"--only needs at least one of {', '.join(PARTS)}.")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    compileall.compile_dir(CHECKOUT / "mailimmune", quiet=1)  # as pip does for users
    with tempfile.TemporaryDirectory(prefix="mailimmune-bench-") as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        open_lexicon()
        bench = Bench(corpora, Path(scratch), quick, None if quick else DOCS)
        for part in parts or PARTS:
            started = time.monotonic()
            try:
                resolve_name(PARTS[part])(bench)
            except MailimmuneError as error:
                raise click.ClickException(str(error)) from error
            print(f"{part}: done in {time.monotonic() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
