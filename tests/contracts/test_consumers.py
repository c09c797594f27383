"""Each consumer's line ends in a comment that says how it breaks. A line without one must give no finding."""

import re

import pytest

from support.repo import Repo

BEFORE = {
    "lib.py": """\
from abc import ABC, abstractmethod
from dataclasses import dataclass
def gone(): return 1
def needs(a): return a
def keyed(a, size=1): return a
def swapped(start, end): return end - start
def typed(a: int): return a
def result() -> str: return ""
def fetch(): return 1
def kept(a): return a
def mended(a): return a
@dataclass
class Point:
    x: int
    label: str
class Base(ABC):
    def run(self, job): return job
    def pause(self, seconds): return seconds
class Refused(ValueError): pass
class Table(dict): pass
""",
    "pkg/__init__.py": "from lib import kept\n",
    "lib.ts": """\
export function hidden(): void {}
export function count(a: number): number { return a }
export interface Shape { area(): number }
export class Box { size = 1; open(): void {} }
export interface Leaf { kind: "leaf"; weight: number }
export type Limits = Readonly<{ low: number; high: number }>
export function frozen<T>(value: T): Readonly<T> { return value }
export class Queue extends Array { items: number[] = []; drain(): void {} }
export function leaf(): Leaf { return JSON.parse("") }
export function weigh(of: Leaf): void {}
""",
    "go.mod": "module example.com/m\n",
    "lib/lib.go": """\
package lib
type Store interface { Get() int }
type Config struct { Name string }
func Load() int { return 1 }
func Size(n int) {}
func Use(s Store) {}
type Out struct{}
func (o Out) Write(p []byte) (int, error) { return 0, nil }
func (o Out) Flush() {}
func NewOut() Out { return Out{} }
type Flusher interface { Flush() }
""",
    "Lib.java": "public class Lib { public void put(int a) {} public void peek() {} }\n",
    "Cargo.toml": '[package]\nname = "m"\n',
    "src/util.rs": "pub fn add(a: i32) -> i32 { a }\n",
    "util.c": "int twice(int a) { return a; }\n",
}
EDITS = {
    "lib.py": [
        ("def gone(): return 1\n", ""),
        ("needs(a)", "needs(a, b)"),
        ("size=1", "length=1"),
        ("(start, end)", "(end, start)"),
        ("a: int", "a: str"),
        ('-> str: return ""', "-> int: return 0"),
        ("def fetch", "async def fetch"),
        ("kept(a)", "kept(a, b=1)"),
        ("mended(a)", "mended(a, b)"),
        ("    label: str\n", ""),
        ("seconds): return seconds", "time): return time"),
        ("Refused(ValueError)", "Refused"),
        ("Table(dict)", "Table"),
        ("run(self, job): return job", "run(self, job, at): return job\n    @abstractmethod\n    def stop(self): ..."),
    ],
    "pkg/__init__.py": [("from lib import kept", "")],
    "app.py": [("mended(1)", "mended(1, 2)")],
    "lib.ts": [
        ("export function hidden", "function hidden"),
        ("a: number", "a: string"),
        ("area(): number", "area(): number; sides: number"),
        ("open", "private open"),
        ("weight: number", "weight: number; colour: string"),
        ("; high: number", ""),
        ("items: number[] = []; drain(): void {}", "items: number = 0"),
        ("function leaf(): Leaf", "async function leaf(): Promise<Leaf>"),
    ],
    "lib/lib.go": [
        ("Get() int", "Get() int; Put()"),
        ("Name string", "Title int"),
        ("Load() int { return 1 }", "Load() (int, error) { return 1, nil }"),
        ("n int", "n string"),
        ("p []byte", "p []byte, sync bool"),
        ("(o Out) Flush", "(o *Out) Flush"),
    ],
    "Lib.java": [("int a", "int a, int b"), ("public void peek", "private void peek")],
    "src/util.rs": [("a: i32", "a: i32, b: i32")],
    "util.c": [("int a", "int a, int b")],
}
CONSUMERS = {
    "app.py": """\
import lib
from pkg import kept  # removed
def main(point: lib.Point):
    lib.gone()  # removed
    lib.needs(1)  # arguments
    lib.needs(*[1, 2])
    lib.keyed(1, size=2)  # arguments
    lib.keyed(1, 2)
    lib.swapped(1, 2)  # arguments
    lib.swapped(start=1, end=2)
    lib.typed(1)  # arguments
    lib.result().upper()  # type
    lib.fetch()  # async
    lib.kept(1)
    lib.mended(1)
    lib.Point(1, "a")  # arguments
    print(point.label)  # removed
    Job()  # unimplemented
    lib.Table(a=1)  # arguments
    lib.Table()
    raise lib.Refused  # type
class Job(lib.Base):
    def run(self, job): return job  # override
    def pause(self, seconds): return seconds  # override
""",
    "app.ts": """\
import { hidden } from "./lib"  // visibility
import { count, Shape, Box } from "./lib"
count(1)  // arguments
class Square implements Shape { area() { return 1 } }  // unimplemented
const shape: Shape = { area: () => 1 }  // unimplemented
new Box().open()  // visibility
new Box().size
""",
    "values.ts": """\
import { Leaf, Limits, Queue, frozen, leaf, weigh } from "./lib"
const limits: Limits = frozen({ low: 1, high: 2 })  // removed
function grow(leaves: Leaf[], queue: Queue) {
  console.log({ kind: "leaf", weight: 1 })  // unimplemented
  console.log({ kind: "stem", weight: 1 })
  queue.drain()  // removed
  queue.pop()
  const { items } = queue
  items.push(1)  // type
  weigh(leaf())  // async
}
""",
    "out.go": """\
package main
import ("fmt"; "example.com/m/lib")
func out() {
    fmt.Fprint(lib.Out{}, 1)  // type
    fmt.Print(lib.Out{})
    lib.NewOut().Flush()  // type
    held := lib.NewOut()
    held.Flush()
}
func embedded() interface { lib.Flusher } {
    return lib.Out{}  // unimplemented
}
""",
    "main.go": """\
package main
import "example.com/m/lib"
type memory struct{}
func (m *memory) Get() int { return 1 }
func main() {
    n := lib.Load()  // results
    lib.Load()
    lib.Size(n)  // arguments
    lib.Use(&memory{})  // unimplemented
    _ = lib.Config{Name: "a"}  // removed
}
""",
    "App.java": """\
class App { void run(Lib lib) {
    lib.put(1);  // arguments
    lib.peek();  // visibility
} }
""",
    "src/lib.rs": "mod util;\nfn run() {\n    util::add(1);  // arguments\n}\n",
    "main.c": "int twice(int a);\nint main(void) {\n    return twice(1);  // arguments\n}\n",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("consumers"), BEFORE | CONSUMERS
    repo = Repo.create(folder / "repo", folder / "store")
    repo.commit(files)
    for path, edits in EDITS.items():
        for old, new in edits:
            assert old in files[path]
            files[path] = files[path].replace(old, new)
    # Other line ends, a byte order mark and moved lines must change nothing.
    repo.write(files | {"app.py": "\ufeff\r\n" + files["app.py"].replace("\n", "\r\n")})
    done = repo.call("verify", "--limit", "0")
    assert done.returncode == 1, done.stderr
    return done.stdout.partition("possible:")[0]


@pytest.mark.parametrize("path", CONSUMERS)
def test_each_break_is_named_at_its_line_on_first_use(found, path):
    lines = enumerate(CONSUMERS[path].splitlines(), 1 + (path == "app.py"))
    expected = {(str(number), mark[1]) for number, line in lines if (mark := re.search(r"  (?:#|//) (\w+)$", line))}
    assert set(re.findall(rf"(?m)^{re.escape(path)}:(\d+) \S+ \((\w+)\)", found)) == expected, found


HARMLESS = {
    "an updated call": (
        "a.py",
        "def put(box, item): ...\ndef use(box, item):\n    put(box, item)\n",
        "def put(item, box): ...\ndef other(box, item):\n    put(item, box)\n",
    ),
    "a descriptor": (
        "a.py",
        "class Late:\n    def __get__(self, a, b): ...\nclass A:\n    size: int\ndef use(a: A):\n    a.size = 1\n",
        "class Late:\n    def __get__(self, a, b): ...\nclass A:\n    size: Late\ndef use(a: A):\n    a.size = 1\n",
    ),
    "a test of misuse": (
        "a.py",
        "import pytest\ndef f(*a): ...\ndef test():\n    with pytest.raises(TypeError):\n        f(1, 2)\n",
        "import pytest\ndef f(a): ...\ndef test():\n    with pytest.raises(TypeError):\n        f(1, 2)\n",
    ),
    "an empty constructor": (
        "a.ts",
        "class A {\n  constructor() {}\n}\nclass B extends A {\n  constructor() { super() }\n}\n",
        "class A {\n}\nclass B extends A {\n  constructor() { super() }\n}\n",
    ),
    "a union": (
        "a.ts",
        "class A { f(n: 1) {} }\nclass B { f(n: 1) {} }\nfunction use(x: A | B) {\n  x.f(1)\n}\n",
        "class A { f() {} }\nclass B { f(n: 1) {} }\nfunction use(x: A | B) {\n  x.f(1)\n}\n",
    ),
}


@pytest.mark.parametrize(("path", "before", "after"), HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_change_passes(repo, path, before, after):
    repo.commit({path: before})
    repo.write({path: after})
    assert repo.json("verify")["results"] == []
