"""Turns text into search terms: word stems, identifiers and their parts, and n-grams for unspaced scripts."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from memctl.text.stemming import stem

STOP = frozenset(
    """a about above below between after again all also am an and any are as at be because been before
    being both but by can could did do does doing done down during each either else ever every few for
    from further had has have having he her here hers him his how i if in into is it its just let me
    might more most much must my neither no nor not of off on once only or other our ours out over own
    per same shall she should so some such than that the their theirs them then there these they this
    those through to too under until up upon us very via was we were what when where whether which while
    who whom whose why will with would yet you your yours cannot isn aren wasn weren don doesn didn hasn
    haven won couldn shouldn wouldn""".split()  # noqa: SIM905
)
# Searchable, but so general that they say little about what a text is about.
WEAK = frozenset(
    """use uses used using make makes made get gets got need needs want wants know tell give thing
    things way like kind please thanks thank ok okay yes sure sorry good great really actually still now
    one many new see try take put keep say said mean meant happen happens happened always never
    something anything anyone someone perfect cool nice fine hello hi hey hmm wrong right continue go
    ahead note noted remember learn learned decide decided work works""".split()  # noqa: SIM905
)

# The commonest function words of Spanish, Portuguese, French, Italian, German and Dutch, without their accents.
FOREIGN_STOP = (
    frozenset(
        """el la los las un una es esta estan de del en por para con que se y al cual como donde cuando quien
    o os um uma em na nao com da dos qual onde le les des du est sont une et dans pour sur avec quel quelle ou quand
    il di che e per non sono dove der die das den dem ein eine ist sind und nicht mit von zu fur auf im wie wo wann
    welche wer het een van niet op waar hoe""".split()  # noqa: SIM905
    )
    - STOP
)
RUSSIAN_STOP = frozenset(
    """а без бы был была были было быть в вам вас вы где да для до его ее ей если есть еще же за зачем и из изза или им
    их к как какая какие каким каких какое какой каком какую когда кого кому кто куда ли меня мне мной может можно мой
    мы на над надо нам нас наш наша наши не него нее нет ни них но ну нужно о об он она они оно от откуда по под после
    почему при про с сколько со так такое там те то тот ты у уже чего чем через что чтобы эта эти это этого этой этом
    этот эту я""".split()  # noqa: SIM905
)
HAN, KANA, KATAKANA = "\u3400-\u9fff\uf900-\ufaff々", "\u3041-\u309f", "\u30a1-\u30fa\u30fc"
# Scripts in which a word is not what lies between spaces: Chinese, Japanese, Korean and Thai.
UNSPACED = f"{HAN}{KANA}{KATAKANA}\uac00-\ud7a3\u0e01-\u0e4e"
# Indic vowel signs are marks, which \w leaves out.
_LETTER = r"[^\W_]|[\u0900-\u0963\u0970-\u0dff]"
# Unicode does not take these apart as it does other accented letters.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_LONGEST_WORD, _MOST_KNOWN_CHUNKS = 64, 100_000


def fold(text: str) -> str:
    """Lower case, without accents or width variants."""
    if text.isascii():
        return text.lower()
    # The short i is a letter of its own, by which the Russian stemmer knows many endings.
    bare = re.sub("(?!(?<=[иИ])\u0306)[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold().translate(_STROKED)


def is_foreign(text: str) -> bool:
    """Whether text in Latin letters is in another language than English."""
    words = re.findall(r"\w+", fold(text[:400]))
    return sum(word in FOREIGN_STOP for word in words) >= max(2, len(words) / 4)


def is_unspaced(word: str) -> bool:
    first = word[0]
    return "\u0e01" <= first <= "\u0e4e" or "\u3005" <= first <= "\u9fff" or "\uac00" <= first <= "\ufaff"


def split_words(chunk: str) -> Iterator[str]:
    """The folded words of text with no spaces. An identifier gives its parts, then itself joined up."""
    if chunk.isascii():
        pieces, letter = [chunk], "[A-Za-z0-9]"
    else:
        pieces, letter = re.split(f"([{UNSPACED}]+)", unicodedata.normalize("NFKC", chunk)), f"(?:{_LETTER})"
    for at, piece in enumerate(pieces):
        if at % 2:
            yield piece
            continue
        piece = re.sub(r"(?<=\w)['’](?:[stdm]|re|ve|ll)\b", "", piece)
        for word in re.findall(rf"{letter}+(?:(?:[-_.]+|::){letter}+)*(?:\+\+|#(?!\w))?", piece):
            parts = re.split(r"[-_.:]+|(?<=[a-z])(?=[A-Z])", word)
            yield from map(fold, parts)
            if len(parts) > 1:
                yield fold("".join(parts))


def bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    bare = chunk.strip(".,;:!?()\"'*`")
    simple = bare.isascii() and bare.isalnum() and (bare[1:].islower() or bare.isdigit())
    words = [bare.lower()] if simple else split_words(chunk)
    for word in filter(None, words):
        if is_unspaced(word):
            found += [*word, *bigrams(word)]
        elif word not in STOP and len(word) <= _LONGEST_WORD:
            found.append(stem(word))
    return tuple(found)


class _Known(dict[str, tuple[str, ...]]):
    """The terms of each chunk seen so far. A plain dictionary is twice as quick as `lru_cache` for this."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        if len(self) > _MOST_KNOWN_CHUNKS:
            self.clear()
        found = self[chunk] = _chunk_terms(chunk)
        return found


_known = _Known()


def mostly_from(text: str, source: str, share: float = 0.5) -> bool:
    """Whether more than this share of the text's terms are in the source. An error message's are not."""
    own = set(terms(text))
    return len(own & set(terms(source))) > share * len(own)


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_known.__getitem__, text.split())))
