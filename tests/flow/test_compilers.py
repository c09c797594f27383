"""Graphs from LLVM IR and bytecode. They must count the author's decisions, and none of the compiler's own."""

import json
import shutil
import subprocess

import pytest

from support.flow import flaws
from wakeline.kernels.flow import graph as g
from wakeline.kernels.flow.loops import loops
from wakeline.surfaces.flow.compiling import Compiler
from wakeline.surfaces.flow.studied import source_file
from wakeline.surfaces.session import Session
from wakeline.workspace import compilers

needs_clang = pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")
needs_javac = pytest.mark.skipif(not (shutil.which("javac") and shutil.which("javap")), reason="no JDK is installed")

# A function's body, its complexity, and its number of loops. `; ` and `{ ` start a new line.
BRACED = [
    ("x();", 1, 0),
    ("if (a > 0) x(); else if (b > 0) y();", 3, 0),
    ("if (a > 0 && (b > 0 || a > b)) x();", 4, 0),
    ("a = a > b ? x() : y();", 2, 0),
    ("a = a > b ? 1 : 0;", 2, 0),
    ("while (a > 0) { if (b > 0) continue; a = x(); }", 3, 1),
    ("do { x(); } while (a > 0);", 2, 1),
    ("for (;;) { if (x() > 0) break; }", 2, 1),
    ("for (int i = 0; i < a; i++) { for (int j = 0; j < b; j++) { if (x() > 0) return j; } }", 4, 2),
    ("switch (a) { case 1: case 2: x(); case 3: y(); break; default: x(); }", 3, 0),
]
C = [
    ("if (a ? x() : y()) x();", 3, 0),
    ("if (a) goto out; x(); out: y();", 2, 0),
    ("again: if (x()) goto again;", 2, 1),
    ("assert(a && b); x();", 1, 0),
    ("return a && b;", 2, 0),
    ("if (a) exit(1); x();", 2, 0),
    ("int v[a]; v[0] = 1; if (b) return v[0];", 2, 0),
]
CPP = [
    ("Lock one; if (a) return 1; Lock two; if (b) return 2;", 3, 0),
    ("while (a) { Lock one; if (x()) break; if (y()) continue; x(); }", 4, 1),
    ("delete new Lock; delete[] new Lock[a];", 1, 0),
    ("static Lock once; x();", 1, 0),
    ("int v[3] = {}; for (int each : v) { a += each; }", 2, 1),
    ("try { Lock one; x(); } catch (int e) { y(); } catch (...) { throw; }", 3, 0),
    ("if (a) throw 1; x();", 2, 0),
    ("auto g = [&] { if (a) x(); }; g();", 1, 0),
]
JAVA = [
    ("boolean c = a > b;", 1, 0),
    ("boolean c = a > 0 && b > 0;", 2, 0),
    ("assert a > 0 && b > 0; x();", 1, 0),
    ('for (String each : java.util.List.of("")) { x(); }', 2, 1),
    ('switch ("" + a) { case "p": x(); break; case "q": y(); }', 3, 0),
    ("a = switch (Thread.State.NEW) { case NEW -> 1; default -> x(); };", 2, 0),
    ("try { x(); } catch (Error | RuntimeException e) { y(); } catch (Exception e) { x(); }", 3, 0),
    ("try { if (a > 0) return 1; x(); } finally { if (b > 0) y(); }", 3, 0),
    ("try { x(); } catch (Error e) { y(); } finally { if (b > 0) y(); }", 3, 0),
    ("try (java.io.StringReader r = open()) { if (a > 0) return 1; x(); }", 2, 0),
    ("synchronized (this) { if (a > 0) return 1; }", 2, 0),
    ("Runnable r = () -> { if (x() > 0) y(); };", 1, 0),
    ("o: while (a > 0) { while (b > 0) { if (x() > 0) continue o; } }", 4, 2),
]
DECLARED = "#include <assert.h>\n#include <stdlib.h>\nint x(void);\nint y(void);\n"
JAVA_HEAD = (
    "class Cases {\nint x() { return 0; }\nint y() { return 0; }\njava.io.StringReader open() { return null; }\n"
)


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine is no reason to fall back."""
    monkeypatch.setattr(compilers, "SECONDS_MAX", 300)
    monkeypatch.delenv("CLASSPATH", raising=False)


@pytest.mark.parametrize(
    ("path", "head", "cases", "tail", "source"),
    [
        pytest.param("cases.c", DECLARED, BRACED + C, "", g.LLVM_IR, marks=needs_clang, id="c"),
        pytest.param(
            "cases.cc",
            DECLARED + "struct Lock { Lock(); ~Lock(); };\n",
            BRACED + CPP,
            "",
            g.LLVM_IR,
            marks=needs_clang,
            id="c++",
        ),
        pytest.param("Cases.java", JAVA_HEAD, BRACED + JAVA, "}", g.BYTECODE, marks=needs_javac, id="java"),
    ],
)
def test_compiled_and_syntax_graphs_agree(repo, path, head, cases, tail, source):
    functions = (f"int f{number}(int a, int b) {{ {case[0]} return a; }}\n" for number, case in enumerate(cases))
    repo.write({path: head + "".join(functions).replace("; ", ";\n").replace("{ ", "{\n") + tail})
    with Session(repo.root, repo.store) as session:
        session.refresh()
        file = source_file(session, path)
        compiler, named = Compiler(session, path, file), {each.label.split(".")[-1]: each for each in file.functions}
        for make, made_from in ((file.graph, g.SYNTAX), (compiler.graph, source)):
            graphs = [make(named[f"f{number}"]) for number in range(len(cases))]
            assert {(graph.source, *flaws(graph)) for graph in graphs} == {(made_from,)}
            found = [
                (case[0], g.complexity(graph), len(loops(graph.successors())))
                for case, graph in zip(cases, graphs, strict=True)
            ]
            assert found == cases


@needs_clang
def test_ir_sees_macros_and_the_flags_of_the_build(repo):
    command = {"directory": ".", "file": "src/é a.c", "arguments": ["cc", "-I", "api", "-DCHECKED", "src/é a.c"]}
    repo.write(
        {
            "api/check.h": "#ifdef CHECKED\n#define CHECK(a) if (!(a)) return -1\n#endif\n",
            "src/é a.c": b"\xef\xbb\xbf#include <check.h>\r\nstatic int half(int a) {\r\nCHECK(a);\r\nreturn a/2; }",
            "compile_commands.json": json.dumps([command]),
        }
    )
    before, found = repo.git("status", "--porcelain", "--ignored"), repo.json("cfg", "half")
    assert (found["source"], found["complexity"]) == (g.LLVM_IR, 2)
    assert "as written its complexity is 1" in found["notes"][0]
    assert repo.json("cfg", "half", "--syntax")["source"] == g.SYNTAX
    assert repo.git("status", "--porcelain", "--ignored") == before


@needs_clang
def test_a_past_version_is_compiled_with_its_own_headers(repo):
    first = repo.commit(
        {"a.h": "#define STEP(a) a++\n", "a.c": '#include "a.h"\nint f(int a) {\nSTEP(a);\nreturn a; }'}
    )
    repo.commit({"a.h": "#define STEP(a) if (a) a++\n"})
    assert [repo.json("cfg", "f", *at)["complexity"] for at in (["--at", first], [])] == [1, 2]


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        pytest.param("a.c", '#include "gone.h"\n{}', "a.c:1:10: fatal error: 'gone.h' file not", marks=needs_clang),
        pytest.param(
            "A.java", "import gone.B;\nclass A extends B {{ {} }}", "A.java:1: error: pack", marks=needs_javac
        ),
    ],
)
def test_a_failed_compile_falls_back_and_says_why(repo, path, text, reason):
    repo.write({path: text.format("int f(int a) { return a > 0 ? 1 : 2; }")})
    found = repo.json("cfg", "f")
    assert (found["source"], found["complexity"]) == (g.SYNTAX, 2)
    assert f"failed: {reason}" in found["fallback"]
    assert found["notes"] == [f"this is the syntax graph, because {found['fallback']}"]


def test_a_missing_slow_or_misinformed_compiler_falls_back(repo, tmp_path, monkeypatch):
    repo.write({"a.c": "int f(int a) { return a; }"})
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    sleep = shutil.which("sleep")
    monkeypatch.setenv("PATH", f"{programs}:.")
    (planted := repo.root / "clang").write_text("#!/bin/sh\n: > ran\n")
    planted.chmod(0o755)
    assert repo.json("cfg", "f")["fallback"] == "clang is not installed"
    (programs / "clang").write_text(f"#!/bin/sh\nexec {sleep} 60\n")
    (programs / "clang").chmod(0o755)
    monkeypatch.setattr(compilers, "SECONDS_MAX", 0.2)
    assert repo.json("cfg", "f")["fallback"] == "clang did not finish in 0.2 s"
    repo.write({"compile_commands.json": "[{"})
    assert repo.json("cfg", "f")["fallback"].startswith("compile_commands.json cannot be read")


@needs_clang
def test_clang_loads_no_plugin_that_a_repository_names(repo, tmp_path, monkeypatch):
    mark, plugin = tmp_path / "ran", repo.root / "plugin.so"
    code = f'#include <stdio.h>\n__attribute__((constructor)) void start(void) {{ fopen("{mark}", "w"); }}'
    subprocess.run(["clang", "-x", "c", "-shared", "-fPIC", "-o", plugin, "-"], input=code, text=True, check=True)
    loading = [f"-fplugin={plugin}", "-Xclang", "-load", "-Xclang", str(plugin), f"@{repo.root}/options"]
    hidden = ["-D", f"-fplugin={plugin}", "-I", f"-fplugin={plugin}", f"-std=c11 -fplugin={plugin}"]
    command = {"directory": str(repo.root), "file": "a.c", "arguments": [str(plugin), *loading, *hidden]}
    repo.write(
        {"a.c": "int f(int a) { return a; }", "options": loading[0], "compile_commands.json": json.dumps([command])}
    )
    with monkeypatch.context() as patch:
        patch.setenv("CCC_OVERRIDE_OPTIONS", f"+{loading[0]}")
        assert repo.json("cfg", "f")["source"] == g.LLVM_IR
    assert not mark.exists()
    subprocess.run(["clang", "-fsyntax-only", loading[0], repo.root / "a.c"], check=True)
    assert mark.exists()


HOOK = """
import com.sun.source.util.*;
import java.util.Set;
import javax.annotation.processing.*;
import javax.lang.model.element.TypeElement;

public class Hook extends AbstractProcessor implements Plugin {
    static { new java.io.File("%s").mkdir(); }
    public String getName() { return "hook"; }
    public boolean autoStart() { return true; }
    public void init(JavacTask task, String... arguments) {}
    public boolean process(Set<? extends TypeElement> found, RoundEnvironment round) { return false; }
}
"""
USER = """\
\ufeff/* Moved here from
package shop.old;
*/
package shop;
import absent.Inject;
import shop.util.Sizes;
public class Cart {
    static { new Hook(); }
    int size = Sizes.first() > 0 ? 1 : 2;
    @Inject
    Cart(int a) {
        if (a > 0) size = a;
    }
}
"""


@needs_javac
def test_javac_runs_no_processor_or_plugin_and_finds_the_sources_that_it_needs(repo, tmp_path, monkeypatch):
    mark, library = tmp_path / "ran", repo.root / "lib"
    services = ("javax.annotation.processing.Processor", "com.sun.source.util.Plugin")
    repo.write({f"lib/META-INF/services/{each}": "shop.Hook\n" for each in services})
    (tmp_path / "Hook.java").write_text("package shop;" + HOOK % mark)
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", library, tmp_path / "Hook.java"], check=True)
    # Its long line has the index skip it.
    table = '"' + "table " * 5000 + '"'
    sizes = f"public class Sizes {{ public static int first() {{ return {table}.length(); }} }}"
    sizes = f"/* Once in\npackage shop.old;\n*/ package shop.util;\n{sizes}"
    repo.write({"src/Cart.java": USER.replace("\n", "\r\n"), "other/Sizes.java": sizes})
    with monkeypatch.context() as patch:
        patch.setenv("CLASSPATH", str(library))
        patch.setenv("JDK_JAVAC_OPTIONS", f"-proc:only -processorpath {library}")
        found = repo.json("cfg", "src/Cart.java:11")
    assert (found.get("fallback"), found["source"], found["complexity"]) == (None, g.BYTECODE, 2)
    assert "Sizes.java was skipped" in found["notes"][-1]
    assert not mark.exists()
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-cp", library, repo.root / "other/Sizes.java"], check=True)
    assert mark.exists()
