"""The HTTP API of a real `wakeline serve`, and who may use it."""

import datetime
import json
import socket
import ssl
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from prometheus_client.parser import text_string_to_metric_families

from support.servers import SECONDS, over_http, refused, said
from support.tally import wait_until
from support.watched import served
from wakeline.events.log import Log
from wakeline.events.sessions import ToolCalled
from wakeline.surfaces.web.operations import OPERATIONS

STREAM = {"accept": "text/event-stream"}
PAGES = ("/", "/feed", "/agents", "/decisions", "/tasks", "/runs", "/code", "/audit", "/symbol/zone?symbol=tax")


def client_of(address, token=None, **options):
    base, _, own = address.partition("/?token=")
    headers = {"authorization": f"Bearer {token or own}"}
    return httpx2.Client(base_url=base, headers=headers, timeout=SECONDS, trust_env=False, **options)


@pytest.fixture
def owner(address):
    with client_of(address) as client:
        yield client


@contextmanager
def following(client, path, **headers):
    """Each message of a stream, as its id and its data."""

    def messages(lines):
        id = None
        for line in lines:
            name, _, value = line.partition(": ")
            if name == "id":
                id = int(value)
            elif name == "data":
                yield id, json.loads(value)

    with client.stream("GET", path, headers=STREAM | headers) as response:
        yield messages(response.raise_for_status().iter_lines())


@pytest.mark.parametrize(
    ("command", "target"), [("callers", "gross"), ("callees", "checkout"), ("impact", "tax"), ("contract", "gross")]
)
def test_an_answer_is_that_of_the_command(busy, owner, command, target):
    assert owner.get(f"/api/{command}", params={"target": target}).json() == busy.json(command, target) | {"ok": True}


def test_every_operation_is_documented_and_every_read_answers(owner):
    paths = owner.get("/api/openapi.json").json()["paths"]
    assert {each.path for each in OPERATIONS} < paths.keys()
    (decision,) = owner.get("/api/recall?text=whole+cents&limit=1").json()["results"]
    values = {"target": "gross", "text": "gross", "id": decision["id"]}
    special = {"/api/imports": {"target": "shop/cart/cart.py"}, "/api/implementations": {"target": "Cart"}}
    for path, methods in paths.items():
        if "get" in methods:
            needed = {each["name"]: values[each["name"]] for each in methods["get"]["parameters"] if each["required"]}
            response = owner.get(path, params=needed | special.get(path, {}))
            assert response.status_code == 200, (path, response.text)


def test_agents_claim_and_write_to_each_other(owner):
    def post(agent, name, **body):
        return owner.post(f"/api/{name}", params={"agent": agent}, json=body).raise_for_status().json()

    assert post("first", "claim", targets=["attempt"])["ok"]
    assert not post("second", "claim", targets=["attempt"])["ok"]
    assert "first" in {row["agent"] for row in owner.get("/api/claims").json()["results"]}
    post("second", "send", to="first", text="let go")
    assert "let go" in json.dumps(post("first", "inbox"))
    post("first", "release")
    assert post("second", "claim", targets=["attempt"])["ok"]
    assert post("second", "verify")["ok"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/callers", 400, "target"),
        ("/api/callers?target=gros", 404, "gross"),
        ("/api/callers?target=gross&limit=many", 400, "limit"),
        ("/api/callers?target=gross&depht=1", 400, "depht"),
        ("/api/callers?target=gross&repo=none", 404, "none"),
        ("/api/events?after=999999", 400, "0 to"),
        ("/api/events?after=-1", 400, "0 to"),
    ],
)
def test_bad_input_names_its_cause(owner, path, status, cause):
    response = owner.get(path)
    assert (response.status_code, cause in response.text) == (status, True), response.text


def test_a_body_is_one_json_object_of_bounded_size(owner):
    for body in (b"[]", b"{", b"\xff", b"[" * 100_000):
        assert "JSON object" in owner.post("/api/remember", content=body).json()["error"]
    assert owner.post("/api/remember", json={"text": "x" * 5_000_000}).status_code == 413
    assert owner.get("/api/search", params={"text": "x" * 20_000}).status_code == 414


@pytest.mark.parametrize("path", ["/", "/api/repos", "/mcp", "/metrics", "/news", "/static/dashboard.css", "/none"])
def test_nothing_is_served_without_the_token_or_to_a_foreign_page(address, owner, path):
    assert urlsplit(address).hostname == "127.0.0.1"
    for wrong in ("", "Bearer wrong", "Bearer", "Basic eDp5"):
        assert owner.get(path, headers={"authorization": wrong}).status_code == 401
    assert owner.get(path, headers={"host": "wakeline.example.invalid"}).status_code == 421
    for origin in ("http://example.invalid", "http://127.0.0.1:1", "null"):
        assert owner.get(path, headers={"origin": origin}).status_code == 403


def test_a_browser_trades_the_token_for_a_cookie_that_only_reads(address):
    with httpx2.Client(trust_env=False, follow_redirects=True, timeout=SECONDS) as browser:
        page = browser.get(address, headers={"accept": "text/html"})
        assert (page.status_code, page.url.query) == (200, b"")
        assert browser.get(page.url.join("/api/repos")).status_code == 200
        assert browser.post(page.url.join("/api/remember"), json={"text": "by a cookie"}).status_code == 401


def test_pages_of_events_cover_the_log_once(busy, owner):
    positions, page = [], {"cursor": 0, "more": True}
    while page["more"]:
        page = owner.get("/api/events", params={"after": page["cursor"]}).json()
        positions += [row["position"] for row in page["results"]]
    assert positions == list(range(1, Log.open(busy.store / "log").head + 1))


def test_a_stream_shows_news_and_resumes_with_no_gap(busy, owner):
    with following(owner, "/api/timeline") as messages:
        busy.text("remember", "Streams carry the first note")
        last = next(id for id, row in messages if "the first note" in row["text"])
    busy.text("remember", "Paper lanterns were missed meanwhile")
    with following(owner, "/api/events?after=0", **{"last-event-id": str(last)}) as messages:
        assert next(messages)[0] == last + 1
    with following(owner, "/api/timeline", **{"last-event-id": str(last)}) as messages:
        assert "Paper lanterns" in next(messages)[1]["text"]


def test_a_client_that_stops_reading_holds_no_transaction(repo):
    repo.commit({"a.py": "a = 1\n"})
    repo.text("index")
    log = Log.open(repo.store / "log")
    log.append([("calls", ToolCalled("", "x" * 2000, b"")) for _ in range(10_000)], actor="filler")
    with served(repo) as address, client_of(address) as client, following(client, "/api/events?after=0") as messages:
        next(messages)
        # LMDB lists a reader's transaction, or a dash when it has none.
        wait_until(lambda: all(line.endswith("-") for line in log._database._env.readers().splitlines()[1:]))
        assert client.get("/api/repos").json()["total"] == 1


def test_metrics_parse_and_count(busy, owner):
    owner.get("/api/callers?target=gross")
    samples = [each for family in text_string_to_metric_families(owner.get("/metrics").text) for each in family.samples]
    values = {(each.name, each.labels.get("route")): each.value for each in samples}
    assert values["wakeline_events_total", None] == Log.open(busy.store / "log").head
    assert values["wakeline_repositories", None] == 2
    assert values["wakeline_request_seconds_count", "/api/callers"] >= 1


@pytest.mark.anyio
async def test_mcp_is_served_under_the_same_tokens(busy, address):
    base, _, token = address.partition("/?token=")
    async with over_http({"url": f"{base}/mcp", "token": token}) as client:
        assert "vault" in await said(client, "graph", action="callers", target="tax")
    limited = busy.json("token", "guest", "--read-only", "--repo", "shop")["token"]
    async with over_http({"url": f"{base}/mcp", "token": limited}) as client:
        assert "vault" not in await said(client, "graph", action="callers", target="tax")
        assert "read-only" in await refused(client, "remember", action="note", text="a guest was here")


def test_a_read_only_token_changes_nothing(busy, address):
    with client_of(address, busy.json("token", "reader", "--read-only")["token"]) as reader:
        assert reader.get("/api/callers?target=gross").status_code == 200
        assert reader.post("/api/remember", json={"text": "no"}).status_code == 403
        assert reader.post("/api/claim", json={"targets": ["tax"]}).status_code == 403


def test_a_person_cannot_act_as_another(busy, address, owner):
    with client_of(address, busy.json("token", "writer")["token"]) as writer:
        assert writer.post("/api/claim?agent=pricing", json={"targets": ["page_size"]}).json()["ok"]
        assert "discount" not in writer.post("/api/inbox?agent=pricing").text
    assert "writer+pricing" in {row["agent"] for row in owner.get("/api/claims").json()["results"]}


def test_a_limited_token_learns_nothing_of_other_repositories(busy, address, owner):
    reads = ("repos", "timeline", "claims", "callers?target=tax", "impact?target=tax", "recall?text=silver")
    paths = [*PAGES, "/symbol?symbol=tax", *(f"/api/{each}" for each in reads)]
    assert "hoard" in owner.get("/api/callers?target=tax").text
    with client_of(address, busy.json("token", "limited", "--repo", "shop")["token"]) as limited:
        for path in paths:
            text = limited.get(path, headers={"hx-request": "true"}).raise_for_status().text.lower()
            assert not [word for word in ("hoard", "vault", "keeper") if word in text], path
        assert limited.get("/api/callers?target=hoard&repo=vault").status_code == 404
        assert [limited.get(path).status_code for path in ("/api/events", "/api/agents", "/metrics")] == [403] * 3
        assert limited.get("/fleet").status_code >= 400


def test_a_revocation_holds_at_once_and_ends_a_stream(busy, address):
    token = busy.json("token", "leaver")["token"]
    assert "leaver may read and change every repository" in busy.text("token")
    assert token not in (busy.store / "serve/tokens.json").read_text()
    with client_of(address, token) as leaver, following(leaver, "/api/timeline") as messages:
        busy.text("token", "leaver", "--revoke")
        busy.text("remember", "Said after the door closed")
        assert list(messages) == []
        assert leaver.get("/api/repos").status_code == 401


def self_signed(file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(days=1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return file


def test_a_team_is_served_over_tls_only(shop, tmp_path):
    assert "needs --cert" in shop.call("serve", "--team", "localhost").stderr
    assert "go with --team" in shop.call("serve", "--bind", "127.0.0.1").stderr
    assert "in PEM" in shop.call("serve", "--team", "localhost", "--cert", shop.root / ".gitignore").stderr
    cert = self_signed(tmp_path / "team.pem")
    with served(shop, "--team", "localhost", "--cert", cert, "--bind", "127.0.0.1") as address:
        token = shop.json("token", "colleague")["token"]
        with client_of(address, token, verify=ssl.create_default_context(cafile=cert)) as colleague:
            assert colleague.get("/api/callers?target=tax").json()["total"] == 1
        with client_of(address.replace("https:", "http:"), token) as plain, pytest.raises(httpx2.TransportError):
            plain.get("/api/repos")


def test_a_port_in_use_is_named(shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = shop.run("serve", "--port", port := taken.getsockname()[1])
    assert done.returncode == 2 and str(port) in done.stderr
