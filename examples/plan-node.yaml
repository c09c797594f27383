# A Node project. Each worktree gets a copy of the checkout's packages, which is quicker than `setup: npm ci`.
copy: [node_modules, .env.test]
worker: gemini
verify: npm test
timeout: 900

tasks:
  - id: retry-fetch
    goal: Make fetchOrders retry twice on a network error, and test that
    targets: [fetchOrders]

  - id: csv-export
    goal: Add an exporter that writes orders as CSV, with tests
    targets: [src/export/]
