import re
from itertools import combinations


def validate(answer):
    if not re.fullmatch(rb"[1-8]{8}", answer.read_bytes().strip()):
        return "Give eight digits from 1 to 8."
    return None


def grade(answer):
    queens = enumerate(answer.read_bytes().strip())
    return all(abs(a - b) not in (0, j - i) for (i, a), (j, b) in combinations(queens, 2))
