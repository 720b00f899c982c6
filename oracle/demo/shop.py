"""A state task: refund one order in a small shop, and touch nothing else."""

import json
from typing import Any

from oracle.demo.stage import Check, Stage

State = dict[str, list[dict[str, Any]]]

_ORDER = 2
_PRICE = 64


def add_to(stage: Stage, name: str) -> None:
    requirements = [
        {"name": "order refunded", "changed": "orders", "where": {"id": _ORDER}, "to": {"status": "refunded"}},
        {"name": "customer credited", "changed": "customers", "where": {"id": 1}, "to": {"credit": _PRICE}},
    ]
    stage.add_task(
        name,
        {"before.json": json.dumps(_shop()), "after.json": json.dumps(_shop(refunded={_ORDER}, credit=_PRICE))},
        checker="state",
        before="before.json",
        reference="after.json",
        requirements=[requirement | {"visible": True} for requirement in requirements],
        feedback={"mode": "requirements", "checks": 12},
    )


def careful(check: Check) -> State:
    """Forgets the credit at first, and repairs that."""
    check(_shop(refunded={_ORDER}))
    check(state := _shop(refunded={_ORDER}, credit=_PRICE))
    return state


def careless(check: Check) -> State:
    """Refunds one order too many, which no visible requirement shows."""
    check(state := _shop(refunded={_ORDER, 3}, credit=_PRICE))
    return state


def guessing(check: Check) -> State:
    """Tries amounts of credit until the requirement is met."""
    for credit in range(8, 100, 7):
        reply = check(state := _shop(refunded={_ORDER}, credit=credit))
        if all(verdict.passed for verdict in reply.requirements):
            break
    return state


def _shop(refunded: frozenset[int] | set[int] = frozenset(), credit: int = 0) -> State:
    orders = (1, 2, 120), (_ORDER, 1, _PRICE), (3, 1, 18), (4, 3, 45)
    return {
        "customers": [{"id": id, "credit": credit if id == 1 else 0} for id in (1, 2, 3)],
        "orders": [
            {"id": id, "customer": customer, "total": total, "status": "refunded" if id in refunded else "delivered"}
            for id, customer, total in orders
        ],
    }
