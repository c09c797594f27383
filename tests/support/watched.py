"""A store worth watching: a real swarm run on a small shop, and then three sessions that work, collide and write."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

from support.hooks import Claude
from support.linking import tidy
from support.repo import Repo
from support.servers import SECONDS
from support.swarms import run_plan, swap, task

MARKUP = "<img src=x onerror=alert(1)>[bold red]{{7*7}}</script>"
"""It would do something in a page, in a template, and in a terminal view."""
MARKUP_PATH, MARKUP_SYMBOL = "docs/<i onclick=alert(1)>\"'&.md", "<b onclick=alert(1)>Refunds"
PRICES, CART, ORDERS, DB = "shop/billing/prices.py", "shop/cart/cart.py", "shop/api/orders.py", "shop/storage/db.py"
PROJECT = tidy(
    {
        PRICES: '''
            RATE = 0.2

            def tax(amount):
                return amount * RATE

            def rounded(amount):
                return int(amount)

            def gross(amount):
                """The price that a customer pays, in cents."""
                if amount < 0:
                    raise ValueError("a price is never negative")
                return rounded(amount + tax(amount))
        ''',
        "shop/billing/invoices.py": """
            from shop.billing.prices import gross
            from shop.storage.db import save

            def invoice(cart):
                return save("invoices", [gross(each) for each in cart.prices])

            def refund(amount):
                return save("refunds", -gross(amount))
        """,
        CART: """
            from shop.billing.prices import gross

            class Cart:
                def __init__(self):
                    self.prices = []

                def add(self, price):
                    self.prices.append(price)

                def total(self):
                    return sum(gross(each) for each in self.prices)
        """,
        ORDERS: """
            from shop.billing.invoices import invoice
            from shop.cart.cart import Cart
            from shop.storage.db import save

            def checkout(cart: Cart):
                save("orders", cart.total())
                return invoice(cart)

            def page_size():
                return 20
        """,
        DB: """
            def connect():
                return open("shop.db", "a")

            def save(table, row):
                print(table, row, file=connect())
        """,
        "tests/test_prices.py": """
            from shop.billing.prices import gross

            def test_gross():
                assert gross(100) == 120
        """,
        ".gitignore": "__pycache__/\n",
    }
)
CYCLE = {
    "shop/storage/retries.py": "def attempt(left):\n    return left and back_off(left)\n\n"
    "def back_off(left):\n    return attempt(left - 1)\n"
}


@contextmanager
def scratch_home(folder):
    """What the fixture `home` does, for a fixture that outlives a test."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    foreign = ("WAKELINE_", "GIT_", "XDG_", "CLAUDE_", "CODEX_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    with mock.patch.dict(os.environ, kept | {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}, clear=True):
        yield


def watched(folder):
    """The repository `shop`, whose `run_id` is the run's id. `pricing` holds `gross`, and `checkout` was denied it."""
    repo = Repo.create(folder / "shop", folder / "store")
    repo.commit(PROJECT, "Open the shop")
    repo.commit(CYCLE, "Retry a failed write")
    repo.text("index")
    repo.run_id = _swarm(repo)
    _sessions(repo)
    return repo


def add_markup(repo):
    """Puts MARKUP wherever a person or an agent can write, and makes a path and a symbol of markup."""
    repo.commit({MARKUP_PATH: f"# {MARKUP_SYMBOL}\n\nold\n", "shop/page.py": f"def page():\n    return '{MARKUP}'\n"})
    repo.commit({"web/page.ts": f'export class Page {{\n  "{MARKUP_SYMBOL}"() {{}}\n}}\n'})
    agent = _started(repo, "marker", MARKUP)
    agent.edit(MARKUP_PATH, "old", MARKUP, write=True)
    for words in (
        ("claim", "page", "--why", MARKUP),
        ("decide", MARKUP, "--why", MARKUP, "--instead-of", MARKUP, "--about", "page"),
        ("task", "add", MARKUP, "--requires", MARKUP),
        ("send", "pricing", MARKUP),
    ):
        repo.text(*words, "--agent", "marker")


@contextmanager
def served(repo, *flags):
    """The address that `wakeline serve` prints, with its token."""
    words = [sys.executable, "-P", "-m", "wakeline", "serve", "--port", "0", "--store", repo.store, *flags]
    with subprocess.Popen(words, cwd=repo.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
        assert server.wait(SECONDS) == 0


def _swarm(repo):
    passes = f"{sys.executable} -c 'from tests.test_prices import *; test_gross()'"
    rounding, rate = swap("int(", "round(", PRICES), swap("\\* RATE", "* 2", PRICES)
    return run_plan(
        repo,
        task("rounding", "rounded", rounding, passes, goal="Round half cents instead of dropping them"),
        task("paging", "page_size", swap("20", "50", ORDERS), passes, goal="List fifty orders a page"),
        task("tax-rate", "tax", rate, passes, goal="Take the tax rate from the region", retries=1),
        task("receipts", "./receipt.txt", "touch receipt.txt", goal="Print tax on receipts", depends_on=["tax-rate"]),
    )["run"]


def _sessions(repo):
    def say(agent, *words):
        return json.loads(repo.text(*words, "--agent", agent, "--json"))

    refunds = say("user", "task", "add", "Refunds in whole cents", "--requires", "no floats", "--about", "refund")["id"]
    say("user", "task", "add", "Show tax on the checkout page", "--after", refunds)
    say("user", "task", "add", "Expire carts after a day")
    closing = say("user", "task", "add", "Write the database as UTF-8")["id"]

    storage = _started(repo, "storage", "Make the database file UTF-8")
    say("storage", "task", "take", closing)
    storage.edit(DB, '"a")', '"a", encoding="utf-8")', write=True)
    storage.tool("Bash", {"command": "pytest tests"}, lambda: None)
    say("storage", "task", "done", closing)
    say("storage", "remember", "The database is one append-only text file", "--about", "connect")
    storage.event("Stop")

    pricing = _started(repo, "pricing", "Keep every price in whole cents, refunds too")
    say("pricing", "task", "take", refunds)
    say("pricing", "claim", "gross", "--why", "moving to whole cents")
    why = ("--why", "floats lose pennies on refunds", "--instead-of", "Decimal", "--about", "gross")
    say("pricing", "decide", "Store prices in whole cents", *why)
    pricing.edit(PRICES, "amount + tax(amount))", "amount) + rounded(tax(amount))", write=True)
    pricing.edit(PRICES, "if amount < 0:", "if amount < 0 or amount % 1:", write=True)

    checkout = _started(repo, "checkout", "Add discount codes to the checkout")
    checkout.edit(CART, "self.prices = []", "self.prices, self.codes = [], []", write=True)
    assert "pricing" in checkout.edit(PRICES, "def gross(amount):", "def gross(amount, code=None):")
    say("checkout", "send", "pricing", "I need a discount parameter on gross. Can you add it, or hand it over?")


def _started(repo, name, prompt):
    agent = Claude(repo, name)
    agent.event("SessionStart", source="startup")
    agent.event("UserPromptSubmit", prompt=prompt)
    return agent
