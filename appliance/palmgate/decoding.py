"""Turn a file's bytes into text. Only Unicode says what it is: the rest can read several ways."""

import re
from itertools import islice

from palmgate.courtesy import give_way, giving_way
from palmgate.errors import PalmgateError
from palmgate.phrases import say

WESTERN = "cp1252"
TURKISH = "cp1254"  # differs only where Western has Icelandic letters, which score as well
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What Excel saves as "CSV" in each part of the world, and as CSV for Macintosh and MS-DOS.
_WINDOWS_LATIN = ("cp1250", WESTERN, TURKISH, "cp1257")
_LATIN = (*_WINDOWS_LATIN, "mac-roman", "cp850")
_ASIAN = ("cp932", "cp949", "cp950", "gb18030")
_ALPHABETS = ("cp1251", "cp1253", "cp1255", "cp1256")  # in which whole words are not ASCII
_CANDIDATES = ("ascii", *UNICODE, *_LATIN, *_ASIAN, *_ALPHABETS)
_ACCENTED_NAME = re.compile(rb"(?<![@-~ \x80-\xff])[@-~ ]*+[\x80-\xff][@-~ \x80-\xff]*")
# As shares of the best reading's score. All were chosen on lists of 1 to 600 common names.
CLOSE_RIVAL = 0.97
PLAUSIBLE = 0.6
# Windows' Latin pages turn each other's letters into letters, as Perić into Periæ, so the wrong
# one can win. The right one was never seen to score below half of Western.
POSSIBLE = 0.35
SAMPLES = 3


class DecodingError(PalmgateError):
    """A file is not text, or not in the encoding that was named."""


def plausible_encodings(data: bytes, usual: str | None = None) -> dict[str, list[str]]:
    """The encodings that the data may be in, best first, each with some names as it reads them.

    There is only one for Unicode, for Western text that has no likely other reading, and for
    text in which `usual`, the encoding of its source's earlier files, is plausible.
    """
    import chardet  # which commands that read no file can start without

    # Names are all that tells encodings apart, and would drown among a list's numbers.
    names = [found[0] for found in giving_way(_ACCENTED_NAME.finditer(data))]
    sample = data if b"\0" in data or not names else b" ".join(names)
    give_way()
    ranking = chardet.detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_CANDIDATES,
        exclude_encodings=None if re.search(rb"[\x80-\xff]{3}", sample) else _ALPHABETS,
    )
    scores = {each["encoding"]: each["confidence"] for each in ranking if each["encoding"]}
    best = next(iter(scores), "ascii")
    if best in ("ascii", *UNICODE) and (sample is data or _reads(sample, best)):
        return {best if best in UNICODE else "utf-8": []}
    return _rivals(scores, list(dict.fromkeys(names)), usual)


def decode(data: bytes, file: str, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except LookupError:
        raise DecodingError(
            say("unknown_encoding", "there is no encoding {encoding}", encoding=encoding),
            field="encoding",
        ) from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise DecodingError(
            say(
                "not_text",
                '{file}: not text in {encoding}; save it as "CSV UTF-8"',
                file=file,
                encoding=encoding,
            )
        )
    return text.removeprefix("\ufeff")


def _rivals(
    scores: dict[str, float], names: list[bytes], usual: str | None
) -> dict[str, list[str]]:
    sample = b" ".join(names)
    if usual and usual not in _CANDIDATES and _reads(sample, usual):
        return {usual: []}
    # Encodings that agree on this file are one reading, named for the most familiar of them.
    named: dict[int, str] = {}
    merged: dict[str, float] = {}
    for encoding in (usual or WESTERN, WESTERN, *scores):
        if encoding not in UNICODE and (text := _reads(sample, encoding)):
            name = named.setdefault(hash(text), encoding)
            merged[name] = max(merged.get(name, 0), scores.get(encoding, 0))
    ranked = sorted(merged, key=merged.__getitem__, reverse=True)
    if len(ranked) < 2:
        return {next(iter(ranked), "utf-8"): []}
    first, second = ranked[:2]
    plausible = [each for each in ranked if merged[each] >= PLAUSIBLE * merged[first]]
    windows = [each for each in ranked if each in _WINDOWS_LATIN]
    # The library knows letters from running text, so its scores say little about capitals.
    least = 0 if sample.isupper() else POSSIBLE * merged[first]
    possible = [each for each in windows if merged[each] >= least]
    is_close = merged[second] >= CLOSE_RIVAL * merged[first]
    is_clear = not is_close and TURKISH not in merged and possible == [WESTERN]
    if first == WESTERN and is_clear:
        if usual in (None, WESTERN):
            return {WESTERN: []}
    elif usual in plausible or (sample.isupper() and usual in windows):
        return {usual: []}
    offered = [*plausible, *(each for each in (second, *windows, usual) if each in merged)]
    telling = (name for name in names if len({_reads(name, each) for each in offered if each}) > 1)
    shown = list(islice(telling, SAMPLES))
    return {each: [_reads(name, each).strip()[:80] for name in shown] for each in offered if each}


def _reads(data: bytes, encoding: str) -> str:
    """The text, or an empty one if the data is not in that encoding."""
    try:
        return data.decode(encoding)
    except (UnicodeError, LookupError):
        return ""
