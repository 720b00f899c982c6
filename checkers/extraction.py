"""Takes exactly one candidate out of a model's reply, in linear time and without looking at the reference."""

import re
import time
from collections import deque

import regex

from checkers.documents import after_thinking
from checkers.errors import Invalid, Overrun

MAX_CANDIDATE_CHARS = 10_000
HOW_TO_MARK = "End your reply with a line `ANSWER: ...`, or put the answer in \\boxed{}."

Mark = tuple[str, int, int, int]
"""A marker's kind (`\\`, `<`, `#` or `:`), where it starts, where its content starts, and where a box ends."""

_MAX_WRAPPERS = 12
_RIVALS = 6
_WORDS_OF_PROSE = 4
_NEARBY = 60
_PART_OF_A_NUMBER = tuple("-0123456789")
_PATTERN_SECONDS = 0.02
_PATTERN_SECONDS_PER_CHAR = 2e-7

# Each branch starts with a fixed character, which lets the engine skip ordinary text.
_MARKER = re.compile(
    r"\\(?:boxed|fbox) ?\{(?!\s*\})|####+|<(?i:answer)>"
    r"|:(?i:(?<=answer:)|(?<=answer :)|(?<=answer\*\*:)|(?<=answer\*:)|(?<=answer__:))"
)
_OPENING = r"(?:^|[.!?:>]\s|,\s(?=so\b))[^A-Za-z0-9\n]{0,12}+(?:(?:so|thus|therefore|hence),? )?[*_]{0,2}"
_ANSWER = r"(?:(?:the|my|our) )?(?:(?:final|correct|best|right) )?answer"
_LABEL = re.compile(rf"(?:(?i:{_OPENING}{_ANSWER}|\bfinal answer)|\bANSWER)[ *_]{{0,2}}\Z", re.M)
_PHRASE = re.compile(
    rf"{_OPENING}(?:here(?: is|'s) )?(?P<lead>{_ANSWER})(?: is\b|:|[*_]{{0,2}}$)[*_]{{0,2}}:?", re.I | re.M
)
_LEAD_IN = re.compile(rf"(?:(?:so|thus|therefore|hence),? )?{_ANSWER}(?: is\b:?|:)", re.I)
_HEADING = re.compile(r"[^\n]{0,60}?[A-Za-z]{3}[^\n]{0,200}\n\s*+\S")
_LINE = re.compile(
    r"(?:[*_]{1,3}(?=\s))?\s*+(?P<bullet>(?<=\n)[-*] )?"  # a list is taken whole, since it may hold several answers
    r"(?P<line>\$\$.*?\$\$[^\n]*|\\\[.*?\\\][^\n]*|```.*?```|[^\n]*+(?(bullet)(?:\n[-*] [^\n]*+)*+))",
    re.S,
)
_WRAPPED_LABEL = re.compile(r"([*_`]{1,3}|[\"(\[])(?:final )?answer:\Z", re.I)
_CLOSING_TAG = re.compile(r"</answer>", re.I)
_FLAT_BOX = re.compile(r"[^{}\\\n]*+\}")
_BRACE = re.compile(r"\\.|[{}]|\n\n")

_MARKUP = r"(?:[\s$*,(]|\\[][()]|\\q?quad|\\text\{)"
_ALTERNATIVE_AFTER = re.compile(rf"(?:(?!\n\n){_MARKUP}|\)){{0,12}}or\b", re.I)
_DOUBT_BEFORE = re.compile(rf"(?:(?<!,) or(?: maybe| perhaps)?|\bnot|n't)[ }}]{_MARKUP}{{0,6}}\Z", re.I)
_JOINING = re.compile(
    r"(?:[\W_]|\b(?:or|and|maybe|perhaps|possibly|also|alternatively|the|is|final|answer|text|q?quad|\w)\b)*+", re.I
)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")
_DENIAL = re.compile(r"\b(?:not|or|wrong)\b|n't", re.I)
_OTHERWISE = re.compile(r"\b(?:or|otherwise|else)\b(?! rather)[^.\n]*\s*\Z", re.I)

_WRAPPER = re.compile(
    r"(\*{1,3}|_{1,3}|\$\$?|`{1,2}(?!`)|[\"'])(?P<a>.+)\1|```(?:\w*\n)?(?P<b>.+)```|“(?P<c>.+)”"
    r"|\\\((?P<d>.+)\\\)|\\\[(?P<e>.+)\\\]|(?P<f>.+?)\*\*|\*\*(?P<g>.+)"
    r"|\u2018(?P<h>.+)\u2019|«(?P<i>.+)»|#{1,3} (?P<j>[^\n]+)",
    re.S,
)
_COMMAND = re.compile(r"\\(?:boxed|[fm]box|(?:text|math)(?:bf|it|rm|sf|tt)?|emph|underline|boldsymbol) ?\{")
_SIZED_BRACKETS = re.compile(r"\\left([(\[])(.+)\\right([)\]])", re.S)
_BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_SIGN_OFF = "I hope it is correct."


def marked(reply: str) -> str:
    """What the last marker holds; else what follows "The answer is"; else the whole reply. Thinking doesn't count."""
    reply = after_thinking(reply)
    if not (marks := _marks(reply)):
        return reply
    kind, start, _, _ = last = marks.pop()
    candidate, end = _read(reply, *last)
    if kind in ":#" and marks and marks[-1][0] == "\\" and _restates(candidate, _read(reply, *marks[-1])[0]):
        kind, start, _, _ = last = marks.pop()
        candidate, end = _read(reply, *last)
    if _ALTERNATIVE_AFTER.match(reply, end) or (kind == "\\" and _is_doubted(reply, start)):
        raise Invalid("The marked answer stands next to 'or', 'not' or more of a number. Mark exactly one answer.")
    for earlier in reversed(marks):
        rival, rival_end = _read(reply[:start], *earlier)
        is_mention = earlier[0] == "<" and not _CLOSING_TAG.search(reply, earlier[2], start)
        is_prose = earlier[0] != "\\" and rival.count(" ") >= _WORDS_OF_PROSE
        if is_mention or is_prose or not _joins(reply[rival_end:start], alike=earlier[0] == kind):
            break
        if bare(rival) not in ("", bare(candidate)):
            raise Invalid("The reply marks several answers side by side. Give exactly one.")
        start = earlier[1]
    return candidate


def matched(pattern: regex.Pattern[str], reply: str) -> str:
    """Group 1 of the last match of an author's pattern.

    The library's timeout runs on the wall clock, so it counts only if this thread really had the processor.
    """
    allowed = _PATTERN_SECONDS + _PATTERN_SECONDS_PER_CHAR * len(reply)
    for patience in (1, 2, 4, 8, 16):
        began, last = time.thread_time(), None
        try:
            for match in pattern.finditer(reply, timeout=allowed * patience, concurrent=False):
                last = match
        except TimeoutError:
            if time.thread_time() - began > allowed * 0.75:
                raise Overrun("Searching the reply for its answer took too long. Send a shorter reply.") from None
        else:
            if last is None or last[1] is None:
                raise Invalid("The reply holds no answer in the form that the task asks for.")
            return last[1]
    raise TimeoutError("The machine is too busy to apply the task's pattern.")


def layers(candidate: str, *, brackets: bool = True) -> list[str]:
    """The candidate as written, and then with one wrapper fewer each time."""
    found = [text := candidate.strip()]
    while not text.isalnum() and len(found) <= _MAX_WRAPPERS and (inner := _unwrapped(text, brackets)):
        found.append(text := inner.strip())
    return found


def bare(candidate: str) -> str:
    return layers(candidate[:MAX_CANDIDATE_CHARS])[-1]


def _unwrapped(text: str, brackets: bool) -> str | None:
    if text.endswith("."):
        return None if text.endswith(("..", "\\right.")) else text.removesuffix(_SIGN_OFF).removesuffix(".")
    if wrapper := _WRAPPER.fullmatch(text):
        return wrapper[wrapper.lastgroup or 0]
    if (command := _COMMAND.match(text)) and text[-1] == "}" and _end_of_braces(text, command.end()) == len(text):
        return text[command.end() : -1]
    if brackets and (sized := _SIZED_BRACKETS.fullmatch(text)):
        return "".join(sized.groups())
    if brackets and text and _BRACKETS.get(text[0]) == text[-1] and text.find(text[-1]) >= text.rfind(text[0]):
        return text[1:-1]
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else None


def _marks(reply: str) -> deque[Mark]:
    """The last few markers. A Markdown heading looks like `####`, and counts only if nothing else does."""
    marks: deque[Mark] = deque(maxlen=_RIVALS)
    position, heading = 0, None
    while marker := _MARKER.search(reply, position):
        start, position = marker.span()
        kind = reply[start]
        if kind == "\\":
            marks.append((kind, start, position, position := _end_of_braces(reply, position)))
        elif kind == "#" and _HEADING.match(reply, position):
            heading = (kind, start, position, 0)
        elif (opening := _label_start(reply, start) if kind == ":" else start) is not None:
            marks.append((kind, opening, position, 0))
    if not marks and ("nswer" in reply or "NSWER" in reply):
        marks.extend((":", phrase.start("lead"), phrase.end(), 0) for phrase in _PHRASE.finditer(reply))
    if heading and not marks:
        marks.append(heading)
    return marks


def _read(reply: str, kind: str, _start: int, content: int, box_end: int) -> tuple[str, int]:
    """What a marker holds, and where that ends."""
    if box_end:
        return (reply[content : box_end - 1] if reply.startswith("}", box_end - 1) else ""), box_end
    if kind == "<":
        closing = _CLOSING_TAG.search(reply, content)
        return (reply[content : closing.start()], closing.end()) if closing else (reply[content:], len(reply))
    line = _LINE.match(reply, content)
    assert line  # it also matches nothing
    text = line["line"].partition("</answer>")[0]
    if wrapped := _WRAPPED_LABEL.search(reply, max(0, content - 16), content):  # as in *Answer: 18*
        closing_mark = _BRACKETS.get(wrapped[1], wrapped[1])
        if not reply.startswith(closing_mark, content) and (ended := text.rstrip(". ")).endswith(closing_mark):
            text = ended.removesuffix(closing_mark)
    return text, line.end()


def _end_of_braces(text: str, position: int) -> int:
    """Just past the brace that closes an open one. An unclosed one runs past the end of its paragraph."""
    if flat := _FLAT_BOX.match(text, position):
        return flat.end()
    depth = 1
    for brace in _BRACE.finditer(text, position):
        mark = brace[0]
        depth += (mark == "{") - (mark == "}")
        if depth == 0 or mark[0] == "\n":
            return brace.end()
    return len(text) + 1


def _label_start(reply: str, colon: int) -> int | None:
    """Where "Answer:" starts, unless it announces nothing, as in "Let me check the answer:"."""
    if reply.endswith(("\nANSWER", "\nAnswer"), 0, colon):
        return colon - len("answer")
    label = _LABEL.search(reply, max(0, colon - 40), colon)
    return label.start() if label else None


def _restates(sentence: str, box: str) -> bool:
    """Whether a sentence such as "She makes $18 every day" names the number in a box, and no other."""
    if len(sentence) > MAX_CANDIDATE_CHARS or sentence.count(" ") < _WORDS_OF_PROSE or _DENIAL.search(sentence):
        return False
    numbers = _NUMBER.findall(sentence)
    return len(numbers) == 1 and numbers == _NUMBER.findall(box[:MAX_CANDIDATE_CHARS])


def _is_doubted(reply: str, start: int) -> bool:
    before = reply[max(0, start - 24) : start]
    if before.endswith(_PART_OF_A_NUMBER):
        return True
    return ("or" in before or "not" in before or "n't" in before) and bool(_DOUBT_BEFORE.search(before))


def _joins(gap: str, *, alike: bool) -> bool:
    """Whether the text between two markers offers both answers. A marker of another kind may just restate one."""
    return len(gap) <= _NEARBY and bool(_OTHERWISE.search(gap) or (alike and _JOINING.fullmatch(gap)))
