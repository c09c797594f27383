"""A small repository, and a scripted model that writes its intent."""

import re

CART = '''\
"""Carts."""

LIMIT = 9


class Cart:
    def __init__(self):
        self.items = []

    def total(self, tax):
        if tax < 0:
            raise ValueError("negative")
        return sum(self.items) * (1 + tax)


def frob(a, b):
    return a - b
'''
FILES = {
    "shop/cart.py": CART,
    "shop/text.py": "def slug(title):\n    return title.lower()\n",
    "main.py": "from shop.cart import Cart\n\n\ndef main():\n    return Cart().total(0)\n",
    "tests/test_cart.py": "def test_nothing():\n    assert True\n",
    "docs/design.md": "# Design\n\n## Tax rules\n\nTax is never negative.\n\n## Other\n\nMore.\n",
}
UNITS = 11
PURPOSES = {"frob": "Works out the refund that a customer is owed after a cancelled order."}


def subject(call):
    """The name of what a call asks about."""
    return re.match(r"(?:Specify|The new code of) the .*?(\S+)[.:]\n", call.last)[1]


def is_judging(call):
    return call.last.startswith("The new code")


def describe(call):
    name = subject(call)
    purpose = PURPOSES.get(name, f"Serves as {name}.")
    return {"purpose": purpose, "preconditions": [f"{name} is ready."], "postconditions": [], "invariants": []}


def asked(server):
    """What it was asked about since this was last called."""
    names = [subject(call) for call in server.calls]
    server.calls.clear()
    return names


def clauses(repo, target):
    return repo.json("spec", "show", target)["results"]
