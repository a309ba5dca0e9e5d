"""Set up WordNet."""

import click

from mailimmune.cli.common import examples
from mailimmune.config.paths import cache_dir


@click.command(epilog=examples("mailimmune wordnet"))
def wordnet() -> None:
    """Set up WordNet, which relates words of like meaning.

    Uses Debian's wordnet-base where it is installed, and otherwise downloads nltk's copy.
    """
    prepare_wordnet()


def prepare_wordnet() -> None:
    from mailimmune.antigen.lexicon import Lexicon
    from mailimmune.antigen.wordnet import install_wordnet

    source = install_wordnet()
    Lexicon(source, cache_dir())
    click.echo(f"WordNet is ready, from {source}.")
