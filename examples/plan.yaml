# A Python project. `wakeline swarm plan examples/plan.yaml` shows the waves, once the targets are your own.
setup: python -m venv .venv && .venv/bin/pip install --quiet --editable . pytest
env:
  PATH: $WAKELINE_WORKTREE/.venv/bin:$PATH
verify_merge: pytest --quiet

tasks:
  - id: faster-slugs
    goal: Make slugify faster without changing its results
    targets: [slugify]
    worker: claude
    verify: pytest tests/test_text.py

  - id: decimal-prices
    goal: Compute Cart.total with Decimal, and make its test expect one
    targets: [Cart.total, "tests/test_cart.py::test_total"]
    worker: codex
    verify: pytest tests/test_cart.py
    retries: 2

  # With neither `run` nor `worker`, the built-in agent does it on the local model.
  - id: document-total
    goal: Give Cart.total a docstring that says how it rounds
    targets: [Cart.total]
    depends_on: [decimal-prices]
    verify: python -c "from shop.cart import Cart; assert Cart.total.__doc__"

  - id: clearer-name
    goal: Rename calc to shipping_cost
    targets: [calc]
    run: wakeline rename calc shipping_cost
    verify: pytest tests/test_shipping.py
