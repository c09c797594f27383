"""Each construct of each language. A case is a function's body, its complexity, and the text that never runs."""

import pytest

from support.flow import graph_of
from wakeline.kernels.flow import graph as g
from wakeline.kernels.flow.dependence import control_dependences, data_dependences, slice_from, steps_of
from wakeline.kernels.flow.findings import missing_return, unreachable
from wakeline.kernels.flow.loops import Paths, loops

FRAMES = {
    "js": "function f(a, b) {{ {} }}",
    "ts": "function f(a: A, b?: B): R {{ {} }}",
    "go": "package p\nfunc f(a, b T) {{ {} }}",
    "rs": "fn f(a: A, b: B) -> R {{ {} }}",
    "java": "class C {{ int f(int a, int b) {{ {} }} }}",
    "c": "int f(int a, int b) {{ {} }}",
    "cc": "int f(int a, int b) {{ {} }}",
    "cu": "__global__ void f(int a, int b) {{ {} }}",
}
BRACED = [
    ("x();", 1),
    ("if (a) x();", 2),
    ("if (a) {}", 2),
    ("if (a) x(); else if (b) y(); else z();", 3),
    ("if (a && (b || !c)) x();", 4),
    ("return a && b;", 2),
    ("x(a ? b : c);", 2),
    ("while (a) { if (b) continue; x(); }", 3),
    ("do { x(); } while (a);", 2),
    ("for (;;) { if (a) break; } x();", 2),
    ("for (;;) { x(); } y();", 1, "y()"),
    ("for (i = 0; i < a; i++) { return b; }", 2),
    ("switch (a) { case 1: case 2: x(); case 3: y(); break; default: z(); }", 3),
    ("switch (a) { case 1: return b; break; default: return c; } x();", 2, "x()"),
    ("switch (a) { case 1: return b; } x();", 2),
    ("if (a) return b; else return c; x(); y();", 2, "x()"),
]
PYTHON = [
    ("x()", 1),
    ("if a: x()\nelif b: y()\nelse: z()", 3),
    ("return a if b else c or d", 3),
    ("assert a and b\nx()", 1),
    ("return [i for row in a if row for i in row]", 4),
    ("x(i for i in a)", 2),
    ("for i in a:\n if i: break\nelse: return\nx()", 3),
    ("for i in a: y()\nelse: return\nx()", 2, "x()"),
    ("while True: y()\nx()", 1, "x()"),
    ("try: x()\nexcept A: y()\nexcept B: z()", 3),
    ("try: x()\nexcept* A: y()", 2),
    ("try: return x()\nfinally:\n if b: y()\nz()", 2, "z()"),
    ("try: raise A\nexcept A: y()\nelse: z()", 2, "z()"),
    ("with raises(A): raise A\nx()", 1),
    ("with a: return b\nx()", 1),
    ("match a:\n case 1 | 2: return\n case [x] if x: return\n case _: return\nz()", 4, "z()"),
    ("match a:\n case A.B: return\nz()", 2),
    ("def g():\n if a: return\nreturn lambda: a or b", 1),
    ("sys.exit(1)\nx()", 1, "x()"),
    ("return\nyield", 1),
]
SCRIPT = [
    ("return a?.b?.(c) ?? d;", 4),
    ("a ||= b; a ??= c;", 3),
    ("for (const k of a) x(k); for (k in b) y(k);", 3),
    ("o: for (;;) { for (;;) { break o; } x(); } y();", 1, "x()"),
    ("o: while (a) { while (b) { continue o; } }", 3),
    ("o: { if (a) break o; return; } x();", 2),
    ("try { x(); } catch (e) { y(); } finally { if (a) z(); }", 3),
    ("try { throw a; } finally { return; } x();", 1, "x()"),
    ("return g(); function g() { if (a) x(); } var v;", 1),
]
OTHERS = {
    "go": [
        ("if x := g(); x > 0 && a { y() } else if b { z() }", 4),
        ("for i := 0; i < a; i++ {}; for range a {}; for a {}", 4),
        ("L: for { for { break L } }; x()", 1),
        ("for { switch a { case 1: break } }; x()", 2, "x()"),
        ("switch a { case 1, 2: x(); fallthrough; case 3: return; default: return }; y()", 3, "y()"),
        ("switch { default: return; case a || b: return }; y()", 3, "y()"),
        ("switch v := a.(type) { case int: x(v); case string: }", 3),
        ("select { case v := <-a: return; case b <- 1: return }; x()", 2, "x()"),
        ("select {}; x()", 1, "x()"),
        ("goto L; x(); L: y()", 1, "x()"),
        ("defer x(); if a { defer y() }; panic(b); z()", 2, "z()"),
        ("os.Exit(1); return", 1),
    ],
    "rs": [
        ("let x = a?.b()?; x", 3),
        ("if let Some(x) = a && x > 0 { 1 } else { 2 }", 3),
        ("let Some(x) = a else { return b }; x", 2),
        ("match a { A | B => 1, C(x) if x => 2, _ => 3 }", 4),
        ("match a { A => return 1, _ => panic!() }; x()", 2, "x()"),
        ("let v = 'o: loop { loop { break 'o 1; } x(); }; v", 1, "x()"),
        ("while let Some(x) = a.next() { for y in x { continue; } } b", 3),
        ("let v = 'b: { if a { break 'b 1; } 2 }; v", 2),
        ("let f = |x| x?; let g = async { return a?; }; b", 1),
        ("#[cfg(unix)] return a; b", 1),
        ("let v = todo!(); v", 1, "v"),
        ("return unimplemented!();", 1),
    ],
    "java": [
        ("for (var x : a) y(x);", 2),
        ("return switch (a) { case 1, 2 -> 3; case 4 -> { yield 5; } default -> throw e; };", 3),
        ("switch (a) { case 1 -> x(); case 2 -> y(); } z();", 3),
        ("try (var r = x()) { y(); } catch (A | B e) { z(); } finally { w(); }", 2),
        ("o: while (true) { while (a) { break o; } } synchronized (b) { return 1; }", 2),
        ("x(() -> a ? 1 : 2); assert a && b;", 1),
    ],
    "c": [
        ("if (a) goto out; x(); out: return b;", 2),
        ("goto out; x(); out: return b;", 1, "x()"),
        ("do { x(); } while (0); return a ?: b;", 2),
        ("switch (a) { case 0: do { x(); case 1: y(); } while (b); }", 4),
        ("exit(1); x();", 1, "x()"),
        ("\n#ifdef A\nreturn a;\n#else\nreturn b;\n#endif\nx();", 1, "x()"),
        ("\n#ifdef A\nreturn a;\n#endif\nx();", 1),
        ("CHECK(a); return 0; fail: return 1;", 1),
        ("while (1) { NEXT_OR_BREAK(a); } return 1;", 1),
        ("return ({ if (a) x(); b; });", 2),
    ],
    "cc": [
        ("for (auto& [k, v] : a) x(k);", 2),
        ("if (int n = x(); n and b) y();", 3),
        ("try { x(); } catch (const E& e) { y(); } catch (...) { throw; } z();", 3),
        ("throw a; x();", 1, "x()"),
        ("auto g = [&] { if (a) x(); }; return g();", 1),
    ],
    "cu": [("if (threadIdx.x < a) g<<<1, 2>>>(b);", 2)],
}
CASES = [
    *((suffix, *case) for suffix in ("js", "ts", "java", "c", "cc") for case in BRACED),
    *((suffix, *case) for suffix in ("js", "ts") for case in SCRIPT),
    *((suffix, *case) for suffix, cases in (OTHERS | {"py": PYTHON}).items() for case in cases),
]


def function(suffix, body):
    text = "def f(a, b):\n " + body.replace("\n", "\n ") if suffix == "py" else FRAMES[suffix].format(body)
    return graph_of(suffix, text)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]} {case[1]}")
def test_complexity_and_unreachable_code(case):
    suffix, body, expected, *dead = case
    graph = function(suffix, body)
    assert (g.complexity(graph), [each.text for each in unreachable(graph)]) == (expected, dead)


def stories(graph):
    """What each path runs."""
    blocks = ([edge.target for edge in path] for path in Paths(graph))
    return sorted(
        " | ".join(step.text for block in each for step in graph.blocks[block] if step.text) for each in blocks
    )


def test_each_way_through_a_finally_goes_on_where_it_was_going():
    assert stories(function("py", "try:\n if a: return 1\nfinally: x()\nreturn 2")) == [
        "a | return 1 | x()",
        "a | x() | return 2",
    ]


def test_deferred_calls_run_last_first_and_only_once_deferred():
    assert stories(function("go", "if a { return }; defer x(); defer y(); if b { os.Exit(1) }; return")) == [
        "a | defer x() | defer y() | b | os.Exit(1)",
        "a | defer x() | defer y() | b | return | (deferred) y() | (deferred) x()",
        "a | return",
    ]


def test_a_short_circuit_skips_the_rest():
    assert stories(function("ts", "return a?.b(x());")) == [
        "a?. | a?.b(x()) | return a?.b(x());",
        "a?. | return a?.b(x());",
    ]
    assert stories(function("rs", "x()?; y()")) == ["x()?", "x()? | y()"]


def test_a_jump_into_a_loop_makes_it_irreducible():
    [loop] = loops(function("c", "if (a) goto in; while (b) { x(); in: y(); }").successors())
    assert loop.has_side_entry


@pytest.mark.parametrize(
    ("suffix", "body", "line"),
    [
        ("py", "if a: return 1\nx()", 3),
        ("py", "if a: return 1\nraise A", None),
        ("py", "if a: return\nx()", None),
        ("py", "if a: return None\nx()", None),
        ("js", "if (a) return undefined;", None),
        ("js", "if (a) return 1;", 1),
    ],
)
def test_missing_return(suffix, body, line):
    assert missing_return(function(suffix, body)) == line


# The lines marked `in` are the backward slice of the last of them, besides the line of the parameters.
SLICES = {
    "py": """
        def f(self, a, b):
            self.kept = a  # in
            self.other = b
            items = []  # in
            for item in self.kept:  # in
                log(b)
                if item:  # in
                    items.append(item)  # in
            a = 0
            names = [b for b in items]  # in
            return names  # in
    """,
    "ts": """
        function f(a, b) {
            let x = b;
            x = a;  // in
            if (b) {
                let x = 2;
                g(x);
            }
            const {p, q: r} = x;  // in
            return r;  // in
        }
    """,
    "go": """
        package p; func f(a, b int) (n int) {
            err := g(a)  // in
            if err := g(b); err != nil {
                log(err)
            }
            scan(&n, err)  // in
            return  // in
        }
    """,
    "rs": """
        fn f(a: A, b: B) -> R {
            let unused = b;
            let mut v = new();  // in
            fill(&mut v);  // in
            let x = match a {  // in
                Some(n) => n,  // in
                None => 0,  // in
            };
            format!("{x} {}", v)  // in
        }
    """,
    "java": """
        class C { int f(int a, int b) {
            int x = 0;  // in
            try {
                x = g(a);  // in
            } catch (E e) {
                log(b);
            }
            return x;  // in
        } }
    """,
    "c": """
        int f(int a, int b) {
            int sum = 0;  // in
            int product = 1;
            if (a < 0)  // in
                return -1;
            for (int i = 0; i < a; i++) {  // in
                sum += i;  // in
                product *= b;
            }
            return sum;  // in
        }
    """,
}


@pytest.mark.parametrize("suffix", SLICES)
def test_backward_slice(suffix):
    graph = graph_of(suffix, SLICES[suffix])
    marked = [number for number, line in enumerate(SLICES[suffix].splitlines()) if line.endswith(" in")]
    steps, dependences = steps_of(graph), data_dependences(graph) + control_dependences(graph)
    seeds = [number for number, step in enumerate(steps) if step.line == marked[-1] and step.text]
    found = [steps[each] for each in slice_from(dependences, seeds, forward=False)]
    assert sorted({step.line for step in found if step.role != g.PARAMETER}) == marked
    assert {step.text for step in found if step.role == g.PARAMETER} - {"self"} == {"a"}


def test_a_call_knows_the_variables_of_each_argument():
    [step] = [step for step in steps_of(function("py", "a.db.run(quote(b) + a.x, 1, shell=c)")) if step.calls]
    inner, outer = step.calls
    assert (inner.name, outer.name, outer.receiver) == ("quote", "run", ("a.db",))
    assert [(each.keyword, each.uses) for each in outer.arguments] == [
        ("", ("quote", "b", "a.x")),
        ("", ()),
        ("shell", ("c",)),
    ]


@pytest.mark.parametrize(
    ("suffix", "body", "expected"),
    [
        ("c", "if (a) {" * 2000 + "}" * 2000, 2001),
        ("c", "while (a) {" * 1100 + "}" * 1100, 1101),
        ("java", "if (a) return 1; else " * 2000 + "return 2;", 2001),
        ("py", "return " + " or ".join(["a"] * 2000), 2000),
        ("js", "return " + "x(" * 1500 + ")" * 1500 + ".y()" * 1500, 1),
        ("rs", "a" + ".x()?" * 1500, 1501),
    ],
    ids=lambda value: str(value)[:12],
)
def test_depth_overflows_no_stack(suffix, body, expected):
    graph = function(suffix, body)
    assert g.complexity(graph) == expected
    assert len(control_dependences(graph) + data_dependences(graph)) >= min(expected - 1, 1)
    assert len(loops(graph.successors())) == body.count("while")
