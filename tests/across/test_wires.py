import pytest

from support.across import assert_marked_callers, far, indexed
from wakeline.kernels.across.terms import TABLE, TOPIC
from wakeline.kernels.across.wires import wires_of
from wakeline.projections.graph.routes import routes
from wakeline.surfaces.across import route_consumers
from wakeline.surfaces.session import Session

SERVICE = {
    "app.py": """
        from flask import Flask
        app = Flask(__name__)
        def load(id): ...
        @app.get("/api/orders/<int:id>")
        def show(id):
            return load(id)
        @app.get("/api/orders/latest")
        def latest(): ...
        @app.post("/api/orders")
        def create(): ...
    """
}
CLIENTS = {
    "settings.py": 'ROOT = "http://localhost:8000/api"\n',
    "client.py": """
        import httpx, os, requests
        from settings import ROOT
        BASE = os.environ["BASE"]
        def run(id, cache):
            requests.get(f"{BASE}/api/orders/{id}?full=1")  # calls: show
            requests.get(ROOT + "/orders/latest")  # calls: latest
            url = "%s/orders/%d" % (ROOT, id)
            requests.request("GET", url)  # calls: show
            requests.delete(url)
            cache.get("/api/orders/1")
            with httpx.Client(base_url="http://orders:80/api") as web:
                web.post("orders", json={})  # calls: create
        class Orders:
            def __init__(self, base):
                self.base = base.rstrip("/")
                self.session = requests.Session()
            def one(self, id):
                return self.session.get("{}/api/orders/{}".format(self.base, id))  # calls: show
    """,
    "web.ts": """
        import axios from 'axios'
        const backend = axios.create({ baseURL: '/api' })
        export async function run(id: number, seen: Map<string, number>) {
            await fetch(`/api/orders/${id}`)  // calls: show
            await fetch('/api/orders', { method: 'POST' })  // calls: create
            await backend.get<string>('/orders/' + id)  // calls: show
            await axios({ url: '/api/orders', method: 'post' })  // calls: create
            await fetch('/api/orders')
            seen.get('/api/orders/1')
        }
    """,
    "main.go": """
        package main
        import ("fmt"; "net/http")
        func run(base string, id int) {
            http.Get(fmt.Sprintf("%s/api/orders/%d", base, id))  // calls: show
            http.NewRequestWithContext(ctx, http.MethodPost, base+"/api/orders", nil)  // calls: create
        }
    """,
    "Main.java": """
        class Main {
            void run(String base, int id) {
                restTemplate.getForObject(base + "/api/orders/{id}", String.class, id);  // calls: show
                HttpRequest.newBuilder().uri(URI.create(base + "/api/orders")).POST(none).build();  // calls: create
            }
        }
    """,
    "main.rs": """
        fn run(client: Client, base: &str, id: u32) {
            client.get(format!("{}/api/orders/{}", base, id));  // calls: show
            reqwest::get(&format!("{base}/api/orders/latest"));  // calls: latest
        }
    """,
}


def test_client_calls_match_routes(repo):
    service = indexed(repo, "orders", SERVICE)
    assert_marked_callers(service, indexed(repo, "shop", CLIENTS))
    row = next(row for row in service.json("impact", "load")["results"] if row["path"] == "web.ts")
    assert (row["repo"], row["depth"], row["kind"]) == ("shop", 2, "http")
    assert row["evidence"] == "fetch of /api/orders/{} matches GET /api/orders/<int:id>"
    with Session(service.root, str(service.store)) as session:
        graph = session.refresh()
        uses = route_consumers(session, graph, [each for each in routes(graph) if each.url.endswith("latest")]).uses
        assert [(use.path, use.kind, use.target.label) for use in uses] == [
            ("client.py", "http", "latest"),
            ("main.rs", "http", "latest"),
        ]


def test_a_match_that_could_be_anothers_is_only_possible(repo):
    service = indexed(repo, "orders", SERVICE)
    calls = """
        import requests
        requests.get("https://api.stranger.example/api/orders/1")
        requests.get(f"{base}/orders/1")
        requests.post(f"{base}/api/orders")
        requests.post(f"{ORDERS_URL}/api/orders")
        requests.post(f"{ARCHIVE_URL}/api/orders")
    """
    indexed(repo, "shop", {"a.py": calls})
    indexed(
        repo, "archive", {"app.py": "import flask\napp = flask.Flask('')\n@app.post('/api/orders')\ndef keep(): ..."}
    )
    twin = SERVICE["app.py"].replace("<int:id>", "x/y").replace("app.post", "app.put")
    indexed(repo, "twin", {"app.py": twin, "own.py": "import requests\nrequests.get('/api/orders/latest')"})

    def lines(symbol):
        answer = service.json("callers", symbol)
        return [sorted(line for _, _, line in far(answer, section)) for section in ("results", "possible")]

    assert lines("show") == [[], [2, 3]]
    assert lines("create") == [[5], [4]]
    assert lines("latest") == [[], []]


def test_tables_and_topics_join_their_users(repo):
    writing = """
        TOPIC = "order.paid"
        class Order(Base):
            __tablename__ = "orders"
        def pay(producer):
            producer.send(TOPIC, b"")
        def count(db):
            db.execute("SELECT count(*) FROM orders")
    """
    reading = """
        package main
        func report() { db.Query(`SELECT o.id FROM public.Orders o JOIN users u ON u.id = o.user`) }
        func listen() { nc.Subscribe("order.paid", nil) }
        func also() { nc.Publish("order.paid", nil) }
    """
    service, reports = indexed(repo, "orders", {"a.py": writing}), indexed(repo, "reports", {"main.go": reading})

    def affected(symbol):
        return [(row["symbol"], row["kind"], row["evidence"]) for row in service.json("impact", symbol)["results"]]

    assert affected("Order") == [("report", "table", "reads the table orders, which this defines")]
    assert affected("pay") == [("listen", "topic", "subscribes to the topic order.paid, which this publishes to")]
    assert affected("count") == []
    assert far(reports.json("callers", "listen")) == {("orders", "a.py", 5)}


@pytest.mark.parametrize(
    ("grammar", "kind", "source", "expected"),
    [
        ("python", TABLE, 'run("insert into a (x) select x from b on conflict do update set x=1")', "writes a,reads b"),
        ("python", TABLE, 'run("WITH t AS (SELECT 1 FROM a) " "SELECT extract(day FROM d) FROM t")', "reads a"),
        ("python", TABLE, 'def f():\n    "Select all from cache (if any)."\nask("Select one from the list")', ""),
        ("python", TABLE, 'run(f"DELETE FROM logs_{day} WHERE 1")', ""),
        ("java", TABLE, '@Table(name = "Users") class U {}', "defines users"),
        ("python", TOPIC, 'consumer.subscribe(["a", "b"]); sock.send("c")', "subscribes to a,subscribes to b"),
        ("python", TOPIC, 'ch.basic_publish(exchange="", routing_key="jobs")', "publishes to jobs"),
        ("javascript", TOPIC, "producer.send({ topic: 'a' }); stream.subscribe(x => x)", "publishes to a"),
        ("java", TOPIC, 'class A { @KafkaListener(topics = {"a"}) void f() {} }', "subscribes to a"),
    ],
)
def test_names_are_read_from_literals(grammar, kind, source, expected):
    assert ",".join(f"{wire.role} {wire.name}" for wire in wires_of(source.encode(), grammar, kind)) == expected
