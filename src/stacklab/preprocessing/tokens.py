"""Cutting a text into terms: words, and pairs of neighbouring words."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, pairwise

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
"""Japanese and Chinese have no spaces, so each character counts as a word."""
_RARE_IDEOGRAPHS = "\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED_ALPHABETS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""Thai, Lao, Burmese and Khmer have no spaces either, and a word is several letters."""
_PLAIN_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W{_IDEOGRAPHS}]+")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED_ALPHABETS}]")
_HANGUL = re.compile("[\uac00-\ud7a3]{3,}")
_LONGEST_RUN = 4

_INVISIBLE = re.compile("[\u00ad\u0640\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff]")
"""Soft hyphens, joiners, marks of direction, and the stroke that stretches an Arabic word."""
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
"""Accents, and the vowel points of Hebrew and Arabic. Writers leave them out, above all in capitals."""
_OTHER_FORMS = str.maketrans({"ı": "i", "\u06cc": "\u064a", "\u0649": "\u064a", "\u06a9": "\u0643"})
"""Turkish's two i have one capital on most keyboards, and Arabic and Persian ones differ in two letters."""


def plain_terms(text: str) -> set[str]:
    """A word is a run of letters and digits, which a combining mark ends."""
    return set(_with_pairs(_PLAIN_WORD.findall(text.casefold())))


def terms_in_any_script(text: str) -> set[str]:
    """A word keeps its combining marks. One with marks that writers may leave out also counts without them."""
    if text.isascii():
        return plain_terms(text)
    folded = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("İ", "i").casefold()
    words = _word_pattern().findall(unicodedata.normalize("NFC", folded))
    return {*_with_pairs(words), *_with_pairs([*map(_bare, words)]), *_runs_of_letters(words), *_syllable_pairs(folded)}


TOKENISERS: dict[str, Callable[[str], set[str]]] = {"plain": plain_terms, "any_script": terms_in_any_script}
"""A saved model names its tokeniser, so the output of each must never change."""


def _with_pairs(words: list[str]) -> Iterator[str]:
    return chain(words, map(" ".join, pairwise(words)))


def _bare(word: str) -> str:
    if word.isascii():
        return word
    unmarked = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", unmarked).translate(_OTHER_FORMS)


def _runs_of_letters(words: list[str]) -> Iterator[str]:
    """In an alphabet without spaces, short runs of letters stand in for words."""
    starts = [start for start, word in enumerate(words) if _UNSPACED_LETTER.match(word)]
    return (" ".join(words[start : start + length]) for start in starts for length in range(3, _LONGEST_RUN + 1))


def _syllable_pairs(text: str) -> Iterator[str]:
    """Korean joins its particles to a word, which the pairs then find in any of its forms."""
    return (first + second for word in _HANGUL.findall(text) for first, second in pairwise(word))


@cache
def _word_pattern() -> re.Pattern[str]:
    """Python's `\\w` has no combining marks, and no class for them or for symbols such as emoji."""
    kinds = [(character, unicodedata.category(character)) for character in map(chr, range(0x80, 0x20000))]
    marks = "".join(character for character, kind in kinds if kind.startswith("M"))
    symbols = "".join(character for character, kind in kinds if kind == "So")
    alone = _IDEOGRAPHS + _RARE_IDEOGRAPHS + _UNSPACED_ALPHABETS
    return re.compile(rf"(?:[^\W{alone}]+[{marks}]*)+|[{alone}{symbols}][{marks}]*")
