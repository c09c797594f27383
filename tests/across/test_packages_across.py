import pytest

from support.across import assert_marked_callers, far, indexed

PYTHON = (
    {
        "src/billing/__init__.py": "from .core import Invoice as Bill, draft\n",
        "src/billing/core.py": """
            from billing.lines import Line
            class Invoice:
                def __init__(self, number): ...
                def total(self): ...
                def first(self) -> Line: ...
            def draft():
                return Invoice(0)
        """,
        "src/billing/lines.py": "class Line:\n    def price(self): ...\n",
    },
    {
        "shop/__init__.py": "",
        "shop/base.py": """
            import billing as money
            class Order(money.Bill):
                def pay(self):
                    return self.total()  # calls: Invoice.total
        """,
        "shop/views.py": """
            from .base import Order
            class Basket:
                def total(self): ...
            def show():
                order = Order(1)  # calls: Invoice.__init__
                order.first().price()  # calls: Line.price, Invoice.first
                Basket().total()
        """,
        "run.py": "from billing import *\ndraft().total()  # calls: draft, Invoice.total\n",
    },
)
NAMESPACE = (
    {"src/acme/billing/__init__.py": "def charge(): ...\n", "src/lone.py": "def single(): ...\n"},
    {
        "acme/shop/__init__.py": "from acme.billing import charge as pay\n",
        "main.py": """
            import lone
            from acme.shop import pay
            pay()  # calls: charge
            lone.single()  # calls: single
        """,
    },
)
NPM = (
    {
        "package.json": '{"name": "root", "private": true}',
        "packages/core/package.json": '{"name": "@acme/core", "main": "dist/index.js"}',
        "packages/core/src/index.ts": "export class Line { price(): number { return 1 } }\n",
        "packages/billing/package.json": '{"name": "@acme/billing", "exports": {".": "./dist/index.js"}}',
        "packages/billing/src/index.ts": "export { Invoice as Bill, default as draft } from './invoice.js'\n",
        "packages/billing/src/invoice.ts": """
            import { Line } from '@acme/core'
            export class Invoice { total() {} first(): Line { return new Line() } }
            export default function draft() { return new Invoice() }
        """,
    },
    {
        "package.json": '{"name": "shop"}',
        "src/order.ts": """
            import { Bill, draft } from '@acme/billing'
            export class Order extends Bill {}
            new Order().total()  // calls: Invoice.total
            draft().first().price()  // calls: draft, Line.price
        """,
        "old.js": "const billing = require('@acme/billing')\nbilling.draft()  // calls: draft\n",
    },
)
GO_LIBRARY = {
    "go.mod": "module example.com/billing/v2\n",
    "invoice.go": """
        package billing
        import "example.com/billing/v2/lines"
        type Invoice struct{}
        func Draft() *Invoice { return nil }
        func (i *Invoice) First() lines.Line { return lines.Line{} }
    """,
    "lines/line.go": "package lines\ntype Line struct{}\nfunc (l Line) Price() int { return 1 }\n",
}
GO_PROGRAM = """
    package main
    import money "example.com/billing/v2"
    type Order struct{ *money.Invoice }
    func main() {
        order := Order{money.Draft()}  // calls: Draft
        order.First().Price()  // calls: Invoice.First, Line.Price
    }
"""
GO_MOD = "module example.com/shop\nrequire example.com/billing/v2 v2.0.0\n"
GO = GO_LIBRARY, {"go.mod": GO_MOD, "main.go": GO_PROGRAM}
GO_REPLACED = GO_LIBRARY, {"go.mod": GO_MOD + "replace example.com/billing/v2 => ../library\n", "main.go": GO_PROGRAM}
CARGO = (
    {
        "Cargo.toml": '[package]\nname = "acme-billing"\nedition = "2021"\n',
        "src/lib.rs": "mod invoice;\npub use invoice::{Invoice as Bill, Priced};\n",
        "src/invoice.rs": """
            pub struct Invoice;
            pub trait Priced { fn price(&self) -> u32 { 1 } }
            impl Priced for Invoice {}
            impl Invoice { pub fn draft() -> Self { Invoice } pub fn total(&self) {} }
        """,
    },
    {
        "Cargo.toml": '[workspace]\n[workspace.dependencies]\nmoney = { package = "acme-billing", version = "1" }\n',
        "app/Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[dependencies]\nmoney.workspace = true\n',
        "app/src/main.rs": """
            use money::{Bill, Priced};
            fn main() {
                let bill = Bill::draft();  // calls: Invoice.draft
                bill.total();  // calls: Invoice.total
                bill.price();  // calls: Priced.price
            }
        """,
    },
)
MAVEN = (
    {
        "src/main/java/com/example/billing/Invoice.java": """
            package com.example.billing;
            public class Invoice {
                public static Invoice draft() { return null; }
                public void add(int cents) {}
                public void add(String item) {}
            }
        """
    },
    {
        "src/main/java/shop/Order.java": """
            package shop;
            import com.example.billing.*;
            class Order extends Invoice {
                void pay() {
                    add(1);
                    Invoice.draft().add("tea");  // calls: Invoice.draft, Invoice.add(String)
                }
            }
        """
    },
)
PAIRS = {"python": PYTHON, "namespace": NAMESPACE, "npm": NPM, "go": GO, "go-replaced": GO_REPLACED}


@pytest.mark.parametrize("name", [*PAIRS, "cargo", "maven"])
def test_calls_resolve_into_the_library(repo, name):
    offered, using = (PAIRS | {"cargo": CARGO, "maven": MAVEN})[name]
    assert_marked_callers(indexed(repo, "library", offered), indexed(repo, "shop", using))


def test_a_symbol_is_reached_through_a_repository_in_between(repo):
    base = indexed(repo, "base", {"base/__init__.py": "class Headers:\n    def get(self): ...\n"})
    web = "from base import Headers\ndef headers() -> Headers: ...\ndef first():\n    return headers().get()\n"
    indexed(repo, "web", {"web/__init__.py": web})
    indexed(repo, "app", {"app.py": "import web\ndef a():\n    web.headers().get()\ndef b():\n    web.first()\n"})
    rows = base.json("callers", "Headers.get", "--depth", "2")["results"]
    assert [(row["repo"], row["symbol"], row["depth"], row["evidence"]) for row in rows] == [
        ("app", "a", 1, "reaches base through web"),
        ("web", "first", 1, "imports base"),
        ("app", "b", 2, "imports web"),
    ]


def test_a_package_of_ones_own_is_not_anothers(repo):
    library = indexed(repo, "library", {"billing/__init__.py": "def charge(): ...\n", "tests/kit/__init__.py": "x = 1"})
    indexed(
        repo, "fork", {"lib/billing/__init__.py": "def charge(): ...\n", "a.py": "import billing\nbilling.charge()"}
    )
    indexed(repo, "script", {"app/billing.py": "def charge(): ...", "tests/a.py": "import billing\nbilling.charge()"})
    indexed(repo, "other", {"a.py": "import kit\nprint(kit.x)\n"})
    assert far(library.json("callers", "charge")) == far(library.json("impact", "x")) == set()
