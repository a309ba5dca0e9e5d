"""Cue phrases, one file per language. `cues.py` says what each key means.

Phrases are parted by commas or lines. Case, accents and punctuation do not count; any digit stands for all
digits, and $ for all currency signs. `order(|s)` is both forms, and a * at either end lets the word go on.
All languages are matched at once, so leave out a word that means something else in another.
"""
