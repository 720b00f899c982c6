from checkers import Invalid, Overrun


def verdict(checker, answer):
    """How a checker judges an answer: pass, fail, invalid or overrun."""
    try:
        result = checker.grade(checker.parse(answer.encode() if isinstance(answer, str) else answer))
    except Overrun:
        return "overrun"
    except Invalid:
        return "invalid"
    return "pass" if result.passed else "fail"
