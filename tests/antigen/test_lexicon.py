import subprocess
import sys
import zipfile

import pytest
from nltk.stem.porter import PorterStemmer

from mailimmune.antigen import wordnet
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.wordnet import find_wordnet, install_wordnet
from mailimmune.errors import MailimmuneError

NOUNS = [("entity", None), ("animal", "entity"), ("bird", "animal"), ("goose", "bird")]


@pytest.fixture
def small_wordnet(tmp_path):
    """Four nouns in WordNet's file format, each on a line of 100 bytes."""
    folder = tmp_path / "wordnet"
    folder.mkdir()
    for kind in ("noun", "verb", "adj", "adv"):
        for name in (f"data.{kind}", f"index.{kind}", f"{kind}.exc"):
            (folder / name).touch()
    offsets = {word: f"{100 * line:08d}" for line, (word, _) in enumerate(NOUNS)}
    pointers = {word: f"001 @ {offsets[parent]} n 0000" if parent else "000" for word, parent in NOUNS}
    data = (f"{offsets[word]} 03 n 01 {word} 0 {pointers[word]} | gloss".ljust(99) for word in offsets)
    (folder / "data.noun").write_text("\n".join(data) + "\n")
    (folder / "index.noun").write_text("".join(f"{word} n 1 0 1 0 {offsets[word]}\n" for word in offsets))
    (folder / "noun.exc").write_text("geese goose\n")
    return folder


@pytest.fixture
def no_wordnet(tmp_path, monkeypatch):
    monkeypatch.setattr(wordnet, "DEBIAN_WORDNET", tmp_path / "absent")
    monkeypatch.setattr(wordnet, "_nltk_folders", lambda: [tmp_path / "nltk_data"])


def test_without_wordnet_words_still_have_stems(tmp_path):
    lexicon = Lexicon(None, tmp_path)
    assert (lexicon.stem("invoices"), lexicon.concepts("goose")) == ("invoic", ())
    assert lexicon.relatives("goose", "hypernym") == ()


def test_stems_are_nltks_even_where_snowballs_differ(small_wordnet, tmp_path):
    words = ["invoices", "is", "they", "money", "skies", "news", "ones", "conditionally", "technology"]
    (small_wordnet / "noun.exc").write_text("".join(f"{word} goose\n" for word in words[4:]))
    assert list(map(Lexicon(small_wordnet, tmp_path).stem, words)) == list(map(PorterStemmer().stem, words))


def test_concepts_are_the_first_sense_and_two_levels_above_for_any_inflection(small_wordnet, tmp_path):
    lexicon = Lexicon(small_wordnet, tmp_path / "cache")
    assert lexicon.concepts("geese") == ("goose.n.01", "bird.n.01", "animal.n.01")
    assert lexicon.concepts("entities") == ("entity.n.01",)
    assert lexicon.concepts("zzz") == ()


def test_nltks_own_zip_is_found_and_read(small_wordnet, no_wordnet, tmp_path):
    assert find_wordnet() is None
    (tmp_path / "nltk_data/corpora").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "nltk_data/corpora/wordnet.zip", "w") as archive:
        for path in (small_wordnet, *small_wordnet.iterdir()):
            archive.write(path, path.relative_to(tmp_path))
    lexicon = Lexicon(install_wordnet(), tmp_path / "cache")
    assert lexicon.concepts("birds")[0] == "bird.n.01"
    assert lexicon.relatives("goose", "hypernym") == ("bird",)


def test_a_failed_download_says_what_else_to_try(no_wordnet, monkeypatch):
    def offline(*_, **__):
        raise ValueError("no route to host")

    monkeypatch.setattr("nltk.download", offline)
    with pytest.raises(MailimmuneError, match=r"no route to host.*wordnet-base"):
        install_wordnet()


def test_processes_that_start_together_compile_once_and_never_load_nltk(small_wordnet, tmp_path):
    script = (
        "import sys, pathlib; from mailimmune.antigen.lexicon import Lexicon;"
        "print(Lexicon(*map(pathlib.Path, sys.argv[1:])).concepts('goose')[0], 'nltk' in sys.modules)"
    )
    command = [sys.executable, "-c", script, small_wordnet, tmp_path / "cache"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(4)]
    outputs, logs = zip(*(process.communicate() for process in processes), strict=True)
    assert set(outputs) == {b"goose.n.01 False\n"}
    assert b"".join(logs).count(b"Preparing WordNet") == 1


def test_the_table_is_rebuilt_when_it_is_cut_short_or_wordnet_changes(small_wordnet, tmp_path):
    cache = tmp_path / "cache"
    Lexicon(small_wordnet, cache)
    [table] = cache.glob("*.sqlite")
    table.write_bytes(table.read_bytes()[:4096])
    assert Lexicon(small_wordnet, cache).concepts("goose")
    for file in small_wordnet.iterdir():
        file.write_text(file.read_text().replace("goose", "swift"))
    assert Lexicon(small_wordnet, cache).concepts("swift")


def test_damaged_wordnet_gets_a_clear_error(small_wordnet, tmp_path):
    (small_wordnet / "index.verb").unlink()
    with pytest.raises(MailimmuneError, match=r"index\.verb.*reinstall WordNet"):
        Lexicon(small_wordnet, tmp_path / "cache")


@pytest.mark.skipif(find_wordnet() is None, reason="WordNet is not installed")
def test_the_installed_wordnet_gives_each_relation():
    from mailimmune.antigen.wordnet_reader import Reader

    reader = Reader(find_wordnet())
    assert "automobile" in reader.relatives("cars", "synonym")
    assert "bad" in reader.relatives("good", "antonym")
    assert "taxi" in reader.relatives("car", "hyponym")
    assert "bumper" in reader.relatives("car", "meronym")
    assert "hand" in reader.relatives("finger", "holonym")
