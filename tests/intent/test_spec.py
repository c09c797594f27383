import pytest
from markdown_it import MarkdownIt

from support.intent import CART, clauses, describe


def texts(repo, target):
    return [each["text"] for each in clauses(repo, target)]


def test_no_compile_overwrites_what_a_person_wrote_or_pinned(compiled, server):
    _, ready = clauses(compiled, "Cart.total")
    compiled.text("spec", "pin", "Cart.total", ready["id"].upper(), "--agent", "a1")
    compiled.text("spec", "edit", "Cart.total", "purpose", "Adds tax\r\nto the items.", "--agent", "a2")
    compiled.text("spec", "add", "Cart.total", "Invariants", "The items stay.")
    compiled.write({"shop/cart.py": CART.replace("1 + tax", "2 + tax")})
    server.script = lambda call: describe(call) | {"purpose": "New.", "preconditions": ["Other."]}
    compiled.text("compile", "--force")
    assert texts(compiled, "Cart.total") == ["Adds tax to the items.", ready["text"], "Other.", "The items stay."]
    shown = compiled.text("spec", "show", "Cart.total")
    assert "(written by a2, stale)" in shown and "(model-written, pinned by a1, stale)" in shown
    compiled.text("spec", "pin", "Cart.total", ready["id"])
    assert not clauses(compiled, "Cart.total")[1]["stale"]
    compiled.text("spec", "unpin", "Cart.total")
    assert texts(compiled, "Cart.total") == ["Adds tax to the items.", "Other.", "The items stay."]


def test_a_dropped_clause_stays_away_and_a_pinned_one_cannot_be_dropped(compiled):
    purpose, ready = clauses(compiled, "slug")
    compiled.text("spec", "drop", "slug", ready["id"])
    compiled.text("compile", "slug", "--force")
    assert texts(compiled, "slug") == [purpose["text"]]
    assert compiled.call("spec", "pin", "slug", purpose["id"]).returncode == 3
    id = compiled.json("spec", "pin", "slug")["id"]
    assert "unpin it first" in compiled.call("spec", "drop", "slug", id).stderr


def test_clauses_and_links_follow_a_rename_and_outlive_their_code(cart):
    id = cart.json("spec", "add", "frob", "purpose", "Subtracts.")["id"]
    cart.text("spec", "link", "frob", "docs/design.md#Tax Rules")
    cart.text("spec", "link", "frob", "docs/design.md#tax-rules")
    cart.write({"shop/cart.py": CART.replace("frob", "minus")})
    shown = cart.json("spec", "show", "minus")
    assert (shown["results"][0]["id"], [each["line"] for each in shown["links"]]) == (id, [3])
    cart.write({"shop/cart.py": CART.partition("def frob")[0], "docs/design.md": None})
    assert "frob (gone)" in cart.text("spec") and "code is gone" in cart.text("spec", "export")
    cart.text("spec", "drop", "frob", id)
    cart.text("spec", "unlink", "shop/cart.py::frob", "docs/design.md#tax-rules")
    assert (cart.json("spec")["results"], cart.json("spec")["links"]) == ([], [])


def test_bad_input_is_refused_and_logs_nothing(cart):
    id = cart.json("spec", "add", "frob", "purpose", "Subtracts.")["id"]
    before = cart.json("log", "--limit", "0")["total"]
    for status, message, *words in [
        (2, "quote an argument", "add", "frob", "purpose", "two", "words"),
        (2, "one of purpose", "add", "frob", "wish", "x"),
        (2, "has that purpose already", "add", "frob", "purpose", "Another."),
        (2, "this has 0", "edit", "frob", id, " "),
        (2, "this has 2001", "edit", "frob", id, "x" * 2001),
        (3, "no clause 'nope'", "edit", "frob", "nope", "x"),
        (3, "no clause to pin", "pin", "slug"),
        (3, "no pinned clause", "unpin", "frob"),
        (2, "give its id", "pin", "frob", "--check", "true"),
        (2, "a secret", "pin", "frob", id, "--check", "TOKEN=ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4" + " make"),
        (3, "no symbol", "link", "frob", "docs/design.md#nope"),
        (2, "not Markdown", "link", "frob", "main.py"),
        (3, "not linked", "unlink", "frob"),
        (2, "past cannot", "pin", "frob", "--at", "HEAD"),
    ]:
        done = cart.call("spec", *words)
        assert (done.returncode, message in done.stderr) == (status, True), (words, done.stderr)
    assert cart.json("log", "--limit", "0")["total"] == before


def test_the_past_has_the_intent_of_its_time(compiled):
    then = compiled.json("log", "--limit", "0")["results"][-1]["position"]
    compiled.text("spec", "edit", "slug", "purpose", "Later.")
    assert compiled.json("spec", "show", "slug", "--at", f"@{then}")["results"][0]["text"] == "Serves as slug."


def test_the_export_is_markdown_in_which_text_stays_text(compiled):
    hostile = "<img src=x> ![a](http://e.invalid) **b** `a_b` \\`<i>`` # c \x1b[2J"
    id = compiled.json("spec", "add", "LIMIT", "invariant", hostile)["id"]
    compiled.text("spec", "pin", "LIMIT", id, "--check", "test `echo 1` = 1\n# <b>")
    compiled.text("spec", "link", "Cart.total", "docs/design.md#tax-rules")
    page = MarkdownIt().render(compiled.text("spec", "export"))
    assert "<h2>Subsystem <code>shop/</code></h2>" in page and "<code>Cart.total</code> (method, line 10)" in page
    assert "Serves as Cart.total. <em>(model-written)</em>" in page and "Serves as repository." in page
    assert '<a href="docs/design.md#tax-rules">' in page and "<code>a_b</code>" in page
    assert "&lt;img src=x&gt; ![a](http://e.invalid) **b**" in page
    assert not any(each in page for each in ("<img", "<i>", "<b>", "\x1b"))
    assert [row["symbol"] for row in compiled.json("spec", "export", "shop/text.py")["results"]] == ["<file>", "slug"]


@pytest.mark.parametrize("command", ["search", "context"])
def test_intent_finds_code_that_has_none_of_the_words(cart, server, command):
    question = "how much refund is a customer owed"
    assert [row["symbol"] for row in cart.json(command, question)["results"]][:1] != ["frob"]
    cart.text("compile")
    assert cart.json(command, question)["results"][0]["symbol"] == "frob"
    assert '(model-written) "Works out the refund' in cart.text(command, question)
    cart.write({"shop/cart.py": CART.replace("a - b", "b - a")})
    assert '(model-written, stale) "Works out the refund' in cart.text(command, question)


def test_search_keeps_its_filters_and_names_and_follows_a_persons_words(compiled):
    assert "frob" not in compiled.text("search", "refund for a cancelled order", "--kind", "class")
    compiled.text("spec", "edit", "frob", "purpose", "Measures rainfall, using slug, slug and slug.")
    assert compiled.json("search", "slug")["results"][0]["symbol"] == "slug"
    assert compiled.json("search", "measure the rainfall")["results"][0]["intent"]["by_model"] is False
    assert "refund" not in compiled.text("search", "refund for a cancelled order")
    assert len(compiled.text("context", "frob", "--budget", "60").encode()) <= 240


def test_a_repository_without_intent_loads_none_of_its_code(cart, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = cart.run("context", "the total of a cart").stderr
    assert "intent.entry" in imported and "projections.intent" not in imported
