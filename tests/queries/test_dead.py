"""Dead code: what is reported, how surely, and what keeps a symbol alive."""

from support.linking import tidy


def report(repo, files, *args):
    repo.write(tidy(files))
    answer = repo.json("dead", *args, "--limit", 0)
    return {key: {row["symbol"]: row for row in answer[key]} for key in ("results", "test_only", "possible")}


def test_what_nothing_reaches_is_dead_even_in_a_cycle(repo):
    source = """
        def main(): return _used()
        def _used(): ...
        def _ping(): return _pong()
        def _pong(): return _ping()
        def forgotten(): return forgotten()
        def checked(): ...
        class _Old:
            def __eq__(self, other): return _compare()
        def _compare(): ...
        main()
    """
    found = report(
        repo, {"app.py": source, "test_app.py": "import app\ndef test_it(): app.checked()\ndef spare(): ..."}
    )
    assert {name: (row["confidence"], row["reason"]) for name, row in found["results"].items()} == {
        "_ping": ("high", "only dead code uses it"),
        "_pong": ("high", "only dead code uses it"),
        "_Old": ("high", "nothing uses it"),
        "_compare": ("high", "only dead code uses it"),
        "forgotten": ("medium", "nothing uses it"),
    }
    assert list(found["test_only"]) == ["checked"]
    assert not found["possible"]


def test_entries_exports_routes_overrides_and_unresolved_names_keep_code_alive(repo):
    source = """
        import threading
        from django.urls import path
        from somewhere import task
        __all__ = ["Client"]

        class Connection:
            def close(self): ...
        class Client(Connection): ...
        @task
        def nightly(): return Square(), Worker(), Duck(), Mixed()
        def view(request): return request.user.quack()
        def draw(shape: "Shape"): return shape.area()
        class Shape:
            def area(self): ...
        class Square(Shape):
            def area(self): ...
            def diagonal(self): ...
        class Unmade(Shape):
            def area(self): ...
        class Mixin:
            def area(self): ...
        class Mixed(Mixin, Shape): ...
        class Worker(threading.Thread):
            def run(self): ...
        class Duck:
            def quack(self): ...
        urlpatterns = [path("", view)]
        _started = draw(Square())
    """
    found = report(repo, {"app.py": source, "main.py": "import app\nprint(app.urlpatterns)\n"})
    assert sorted(found["results"]) == ["Square.diagonal", "Unmade", "_started"]
    assert not found["possible"]


def test_a_name_in_text_is_never_called_dead_without_a_caveat(repo):
    source = """
        class Guard:
            def process(self): ...
        def start(): ...
        def shown(): return _formatted()
        def _formatted(): ...
        class Walker:
            def walk(self, kind): return getattr(self, f"visit_{kind}")()
            def visit_leaf(self): ...
        Walker().walk("leaf")
        print(["shop.app.Guard"])
    """
    others = {"pyproject.toml": '[project.scripts]\nshop = "shop.app:start"\n', "page.html": "\n<p>{{ shown }}</p>"}
    found = report(repo, {"shop/app.py": source, **others})
    assert not found["results"]
    assert {name: row["reason"] for name, row in found["possible"].items()} == {
        "shown": "named at page.html:1",
        "Walker.visit_leaf": "such a name is put together at shop/app.py:7",
    }


def test_what_a_member_of_a_doubted_type_uses_is_not_dead(repo):
    source = """
        class _Plugin:
            def _start(self): return _helper()
        def _helper(): ...
        print("_Plugin")
    """
    found = report(repo, {"app.py": source})
    assert (list(found["results"]), list(found["possible"])) == ([], ["_Plugin"])


def test_a_handler_that_is_assigned_to_an_object_may_be_called_by_the_browser(repo):
    source = """
        let socket;
        function listen() {
          socket = new WebSocket("/news");
          socket.onmessage = () => 1;
        }
        listen();
    """
    found = report(repo, {"app.js": source})
    assert (list(found["results"]), list(found["possible"])) == ([], ["socket.onmessage"])


def test_an_enum_lives_by_its_enumerators(repo):
    source = "enum Tag { FIRST = 1 };\nenum Old { GONE = 1 };\nint main(void) { return FIRST; }\n"
    found = report(repo, {"main.c": source})
    assert (list(found["results"]), list(found["possible"])) == ([], ["GONE"])


def test_a_path_narrows_the_report_and_not_the_analysis(repo):
    files = {"a/x.py": "def used(): ...\ndef one(): ...", "b/y.py": "from a.x import used\nused()\ndef two(): ..."}
    assert list(report(repo, files, "a")["results"]) == ["one"]
    assert list(report(repo, files, "b/y.py")["results"]) == ["two"]


def test_definitions_that_stand_in_for_each_other_live_together(repo):
    source = """
        import os, links
        try:
            import termios
        except ImportError:
            termios = None
        if os.name == "nt":
            def _lock(): ...
        else:
            def _lock(): ...
        print(termios, _lock(), links.resolve())
    """
    files = {"app.py": source, "main.py": "import app", "plugins/links.py": "def resolve(): ..."}
    assert not report(repo, files)["results"]


def test_a_base_that_sees_its_subclasses_or_hides_behind_an_alias(repo):
    source = """
        import logging
        _Base = logging.Handler
        class _Quiet(_Base):
            def handleError(self, record): ...
        class Plugin:
            def __init_subclass__(cls): ...
        class Zip(Plugin): ...
        def made(): ...
        class Page(made()): ...
        print(_Quiet(), Plugin)
    """
    found = report(repo, {"app.py": source, "main.py": "import app"})
    assert (list(found["results"]), list(found["possible"])) == ([], ["Zip", "Page"])


def test_no_outside_code_imports_a_go_internal_package(repo):
    store = """
        package store
        type DB struct{}
        func Open() DB { return DB{} }
        func (DB) Close() {}
        func Never() {}
    """
    api = 'package m\nimport "m/internal/store"\nfunc Get() any { return store.Open() }\n'
    found = report(repo, {"go.mod": "module m\n", "internal/store/store.go": store, "api.go": api})
    assert list(found["results"]) == ["Never"]


def test_a_prototype_and_its_body_are_one(repo):
    header = """
        const int kUsual = 3;
        int used(int count = kUsual);
        int never();
        SHOP_EXPORT int offered();
    """
    source = """
        #include "shop.h"
        static int ghost();
        int used(int count) { return 0; }
        int never() { return 0; }
        int offered() { return used(); }
        static int ghost() { return 0; }
    """
    found = report(repo, {"shop.h": header, "shop.cc": source})
    assert {name: (row["confidence"], row["reason"]) for name, row in found["results"].items()} == {
        "ghost": ("high", "nothing uses it"),
        "never": ("medium", "nothing uses it"),
    }


def test_a_go_marker_method_is_needed_and_a_doc_comment_is_no_use(repo):
    source = """
        package m
        type Shape interface{ isShape() }
        type Circle struct{}
        func (Circle) isShape() {}

        // stale is documented as Go asks,
        // by its own name.
        func stale() {}
    """
    found = report(repo, {"go.mod": "module m\n", "shape.go": source})
    assert (list(found["results"]), found["possible"]) == (["stale"], {})
