"""The ways in which grading refuses its input. Any other exception is the grader's own fault."""


class Invalid(Exception):
    """The answer is malformed.

    The agent reads the message, so it names the row, column or limit at fault in about 150 characters,
    and depends on the ids and the declared format alone.
    """


class Overrun(Invalid):
    """The answer used up the checker's time or memory. Unlike a format error, this costs a check."""


class BrokenTask(Exception):
    """The task can't be served. The message names the file, the key and the fix."""
