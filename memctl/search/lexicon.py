"""The English words and phrasings by which statements are compared. Patterns apply to lower-case words."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words("not never no none nobody nothing without nicht kein keine pas jamais nunca 不 没 未")
FILLERS = _words("now anymore longer still currently always recently today yesterday last week")
PLACES = _words("on in at behind under with")
ORDERING = _words("before after then than over first last primary override overrides from to into by not")
VERBS = _words(
    """is are was were has have had does do can must should will may uses use runs needs need requires require
    listens lives goes go keeps stores sends calls reads writes depends works takes prefers likes owns handles
    supports expires returns serves exposes allows points connects deploys builds holds wants costs talks"""
)
# Settings side by side: a fact about one of these does not overturn a fact about another.
ENVIRONMENTS = _words("staging production prod dev development qa sandbox preview linux macos windows ios android")
CASES = ENVIRONMENTS | _words(
    """test testing local locally ci ubuntu debian web mobile desktop frontend backend client server light dark read
    write input output minimum maximum min max internal external"""
)
# Verbs that open an instruction, and those whose subject is a person. Neither says what a topic is about.
COMMANDS = _words("run ask set add check write install avoid update call open start send store push pull picked chose")
PERSONAL = _words("owns leads manages maintains reviews wants said asked")
# An entry that opens so leaves its subject to its topic. With "prefers" or "uses", the subject is the owner.
NO_SUBJECT = (
    r"(?:he|she|his|her|its|they|their|this|it (?:is|has|runs|uses|needs|listens|does))\b"
    r"|(?:service|port|host|url|version|owner|manager|lead|deadline|status) (?:is|has|uses|does|runs)\b"
    r"|(?:(?:no longer|never|always|now|still|also) )?(?:is|was|has|had|does|needs|requires|runs|listens|lives|works"
    r"|depends|owns|leads|manages|maintains|handles|supports|serves|exposes|stores|sends|connects|expires|costs"
    r"|reports|speaks|eats|drinks|born|located|hosted|deployed|written|owned|maintained)\b"
    r"(?! (?:not|no longer) (?:use|prefer|like|want)\b)"
)
# Such an entry is probably about the owner, which is enough to merge a repeat but not to overturn it.
UNNAMED_USER = r"(?:uses|prefers|likes|wants)\b"
# Under such a heading, an entry does not mean what it says.
REVERSING = r"\b(?:avoid|never|not|don.?ts?|anti-?patterns?|mistakes|wrong|myths|rejected|deprecated|obsolete|old)\b"
# A number after one of these names a thing rather than measuring it.
LABELS = _words(
    """number no item note fact entry memory step ticket issue pr bug task case rule row record sample example chapter
    phase round batch worker writer thread process job service host shard"""
)
UNITS = _words(
    """ms s sec secs second seconds min mins minute minutes h hour hours day days week weeks month months year years
    kb mb gb tb kib mib gib bytes am pm"""
)

NUMBERS = dict(
    zip(
        "two three four five six seven eight nine ten twelve fifteen twenty thirty forty fifty sixty ninety".split(),  # noqa: SIM905
        "2 3 4 5 6 7 8 9 10 12 15 20 30 40 50 60 90".split(),  # noqa: SIM905
        strict=True,
    )
)
# The words that a value follows.
LINKS = _words("is are in on at to from by via through with as uses")
EVENT = (
    r"^\d{4}(?:-\d\d-\d\d| 年)"
    # "Deployed v2" is an event, and "Signed links expire" is not.
    r"|^\w{3,}ed (?!(?:\S+ ){1,2}(?:is|are|must|can|expire|get|go|need|use|have)s? )"
    r"|\b(?:went|came|ran|took|got|saw|met|won|reached|happened)\b"
    r"|\b(?:was|were|had)\b.*\b(?:\d{4}-\d\d|minutes|hours)"
)
# These deny something without "not", so that a "not" in the other statement may agree with them.
HIDDEN_DENIAL = (
    r"\b(?:unless|only|rather than|instead of|avoid\w*|forbidden|banned|skip\w*|ignor\w+|lack\w*|out of|off limits)\b"
    r"|\b(?:not|never|no)\b.*\bwithout\b"
)
# With one of these, a statement adds to what is known.
ADDITION = r"\b(?:also|too$|as well|in addition|additionally|besides|alongside)\b"
ONE_OF_MANY = (
    r"\b(?:has|have|supports?|includes?|contains?|likes?|dislikes?|hates?|loves?|enjoys?|knows?|speaks?|accepts?|allows?|exposes?"
    r"|owns?|maintains?|offers?|provides?"
    r"|depends? on|subscribes?|plays?|member of|index on|avoid|needs?|imports?)\b"
    r"(?!.* (?:of|is|are)$)"
)
SOLE_HOLDER = r"^\S+(?: \S+)? (?:(?:is|are) (?:the|our|my) |owns |leads )"
# With one of these, a denial may cover only a part of the other statement.
QUALIFIED = r"\b(?:some|sometimes|may|might|all|every|only|or|if|when|was|were|did|not always|both|many|too)\b"
UNCERTAIN = (
    r"\b(?:will|would|might|may|maybe|could|should|if|when|unless|plan\w*|consider\w*|propos\w*|want\w*|tried|trying"
    r"|back|some|part\w*|most\w*|almost|temporarily|was|were|think|probably)\b"
)
REPLACEMENTS = (
    r"\b(?P<verb>moved|migrated|switched|changed|upgraded)\b.*?\b(?:from|off) (?P<was>\S+) to (?P<now>\S+)",
    r"\b(?P<verb>moved|migrated|switched)\b.*?\bto (?P<now>\S+) from (?P<was>\S+)",
    r"\b(?P<verb>replaced|swapped|dropped) (?P<was>\S+) (?:with|for|in favou?r of) (?P<now>\S+)",
    r"(?P<was>\S+) (?:has been|is) (?P<verb>replaced|superseded) by (?P<now>\S+)",
    r"(?P<now>\S+) (?P<verb>instead) of (?P<was>\S+)",
)
CHANGE = (
    r"\b(?:now|no longer|anymore|instead(?! of \w+ing)|switched|migrated|moved|replaced|dropped|stopped"
    r"|to stop|removed|deleted"
    r"|deprecated|retired|renamed|reverted|upgraded|downgraded|discontinued|abandoned|cancell?ed|decommissioned"
    r"|archived|purged|consolidated|merged|fixed|resolved|settled(?! by)|changed|bumped"
    r"|bump|superseded|lifted|shipped|gone|ended"
    r"|these days|nowadays|from here on|going forward|went back|went up|went down|relocated|left|gave up|given up"
    r"|rewrote|rewritten|ported|promoted|lowered|since (?:we|\w+(?:tion|ade|ite|ove|itch))|(?:is|are) live"
    r"|took over|taken over|takes over|handed|turned off|shut down|from now on|as of)\b"
    r"|\b(?:raised|increased|reduced|cut|extended|shortened)\b.* to \S*\d|^we [\w-]{2,}[^e]ed\b"
    r"|改 为|不 再|换 成|迁 移|废 弃|变 更|変 更|廃 止|移 行|な く な"
)
# A word of each phrase below, for a quick first look in the keyword index.
VAGUE_HINTS = "think guess believe recall iirc sure somewhere somehow something kind maybe perhaps probably remember"
VAGUE = (
    r"(?i)\b(?:i think|i guess|i believe|if i recall|iirc|not sure|somewhere|somehow|or something|something like that"
    r"|something about|some kind of|maybe|perhaps|probably|can't remember|don't remember)\b"
)

_OPPOSITES = [
    set(pair.split("/"))
    for pair in _words(
        """enabled/disabled enable/disable on/off before/after above/below over/under true/false always/never
        with/without allowed/forbidden required/optional public/private more/less first/last up/down"""
    )
]


def opposites(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    if len(a) != 1 or len(b) != 1:
        return False
    short, long = sorted((a[0], b[0]), key=len)
    return {short, long} in _OPPOSITES or long.removesuffix(short) in ("un", "dis", "in", "non", "non-", "im")


def abbreviates(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """Whether one is the other shortened or spelt differently: repo and repository, PR and pull request."""
    short, long = sorted(("".join(a).replace("-", ""), "".join(b).replace("-", "")), key=len)
    if short == long:
        return short.isalpha()
    if amount := re.fullmatch(r"(\d+)([a-z]+)", short):  # 30s and 30 seconds
        return long.startswith(short) and long.removeprefix(amount[1]) in UNITS - {"ms", "mb"}
    if not (short + long).isalpha() or len(short) < 2 or short[0] != long[0]:
        return short[0] == long[0] and short[1:-1] == str(len(long) - 2)
    letters = iter(long)
    return all(letter in letters for letter in short)
