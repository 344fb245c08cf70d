"""Word stems, in every language that has a Snowball stemmer."""

import threading
import unicodedata

import Stemmer

# A script that few languages share says which stemmer to use.
_BY_SCRIPT = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
# Latin letters do not, and an entry is too short to tell by. So they are stored as English, and `same_word` is asked.
_IN_LATIN_LETTERS = """spanish portuguese french italian catalan romanian german dutch swedish danish norwegian finnish
    estonian hungarian turkish polish czech serbian lithuanian indonesian basque irish"""
# Shorter stems are shared by chance.
SHORTEST_STEM = 4
# Words that start with so many of the same letters are mostly of one family, as a verb and its noun are.
_FAMILY_LETTERS = 5
_local = threading.local()  # A stemmer must not be shared between threads.


def _stem_in(language: str, word: str) -> str:
    stemmers = vars(_local)
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(language, 0)
    return str(stemmers[language].stemWord(word))


def _language(word: str) -> str:
    if word.isascii():
        return "english"
    script = unicodedata.name(word[-1], "").partition(" ")[0]
    return _BY_SCRIPT.get(script, "english")


def stem(word: str) -> str:
    """The term by which a folded word is stored."""
    return _stem_in(_language(word), word) or word


def same_word(word: str, term: str) -> bool:
    """Whether a stored term may be another form of a word that is not English."""
    if _language(word) != "english":
        own = stem(word)
        return own.startswith(term[:_FAMILY_LETTERS]) or term.startswith(own)
    for language in _IN_LATIN_LETTERS.split():
        # Either may be a stem already: the term has lost what English takes for an ending.
        shared = {word, _stem_in(language, word)} & {term, _stem_in(language, term)}
        if any(len(root) >= SHORTEST_STEM for root in shared):
            return True
    return False
