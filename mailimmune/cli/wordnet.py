"""Set up WordNet."""

import click

from mailimmune.antigen.wordnet import install_wordnet
from mailimmune.cli.common import examples


@click.command(epilog=examples("mailimmune wordnet"))
def wordnet() -> None:
    """Set up WordNet, which relates words of like meaning.

    Uses Debian's wordnet-base where it is installed, and otherwise downloads nltk's copy.
    """
    prepare_wordnet()


def prepare_wordnet() -> None:
    from mailimmune.antigen.lexicon import open_lexicon

    source = install_wordnet()
    open_lexicon()
    click.echo(f"WordNet is ready, from {source}.")
