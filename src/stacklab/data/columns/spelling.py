"""Tells one category that was typed in several ways from several categories that look alike."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

_TYPOGRAPHY = str.maketrans("‘’“”‐‑–—", "''\"\"----", "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_GENOTYPE = re.compile(r"(?:([a-z])(?:/?\1)+[ ,;]?)+")
_WORD = re.compile(r"[^\W\d_]{3}")
_SHORT_WORDS = {"no", "ok", "si", "sí", "ja", "on", "up", "mr", "ms", "dr", "да", "am", "pm"}
_INITIALS = [set(pair) for pair in ("yn", "tf", "mf", "mw", "jn", "lr")]
_LONGEST_CODE = 4


def plain_form(text: str) -> str:
    """Without what people vary by accident: the width of letters, spacing, typography and a final stop."""
    spaced = " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)).split())
    return spaced.rstrip(".。,; ") or spaced


def caseless_form(text: str) -> str:
    return plain_form(text).casefold()


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each text that is another way to type a category, the column's usual way. `counts` are by text."""
    alike = _grouped(counts, caseless_form)
    if len(alike) == len(counts):
        return {}
    # One style for the whole column, or `Yes` and `no` would sort in another order than `yes` and `no` do.
    styles: Counter[str] = Counter()
    for text, count in counts.items():
        styles[_style(text)] += count
    has_initials = any({form for form in alike if len(form) == 1} == pair for pair in _INITIALS)
    usual: dict[str, str] = {}
    for form, texts in alike.items():
        is_word = (has_initials and len(form) == 1) or not case_has_meaning(texts)
        for same in [texts] if is_word else _grouped(texts, plain_form).values():
            best = max(sorted(same), key=lambda text: (styles[_style(text)], _style(text), counts[text], -len(text)))
            usual |= {text: best for text in same if text != best}
    return usual


def case_has_meaning(texts: Collection[str]) -> bool:
    """Whether these texts, which differ at most in case, are codes such as AA, Aa and aa rather than one word."""
    form = caseless_form(next(iter(texts)))
    if form in _SHORT_WORDS:
        return False
    if _GENOTYPE.fullmatch(form) or not _WORD.search(form):
        return True
    is_like_a_code = len(form) <= _LONGEST_CODE or any(map(str.isdigit, form))
    return is_like_a_code and form != "yes" and any(_style(text) == "mixed" for text in texts)


def doubtful_twins(distinct: Collection[str]) -> tuple[str, str] | None:
    """Two categories that differ only in accents, or short ones that differ only in case and are no genotypes."""
    for form, texts in _grouped(sorted(distinct), _unaccented_form).items():
        if len(texts) > 1 and not _GENOTYPE.fullmatch(form):
            return texts[0], texts[1]
    return None


def _unaccented_form(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", caseless_form(text)))


def _grouped(texts: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return groups


def _style(text: str) -> str:
    if text.islower() or text.isupper():
        return "lower" if text.islower() else "upper"
    return "capitalised" if all(word[1:] == word[1:].lower() for word in re.findall(r"\w+", text)) else "mixed"
