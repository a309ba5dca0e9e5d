"""The engines by name, each imported only when chosen."""

from pkgutil import resolve_name

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.engine import Engine
from mailimmune.immune.settings import EngineSettings
from mailimmune.immune.state import State

ENGINES = {
    "default": "mailimmune.immune.adaptive.clonal:ClonalEngine",
    "aisec": "mailimmune.immune.published.aisec:Aisec",
    "extended-aisec": "mailimmune.immune.published.extended:ExtendedAisec",
    "proaddcs": "mailimmune.immune.published.proaddcs:Proaddcs",
    "danger": "mailimmune.immune.published.danger:Danger",
}


def build_engine(settings: EngineSettings, lexicon: Lexicon, saved: State) -> Engine:
    engine: Engine = resolve_name(ENGINES[settings.name])(settings, lexicon, saved)
    return engine
