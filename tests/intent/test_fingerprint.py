import random

import pytest

from wakeline.kernels.extraction.grammars import parse
from wakeline.kernels.intent.fingerprint import fingerprint


def of(grammar, text):
    source = text.encode()
    return fingerprint(parse(source, grammar).root_node, source, (0, len(source)), [], True)


@pytest.mark.parametrize(
    ("grammar", "one", "other"),
    [
        ("python", "x = f(a,b)", "x = f(\r\n    a,  # first\r\n    b,\r\n)\r\n"),
        ("python", "x = 'a' + b", 'x = (\n    "a"\n    + b\n)'),
        ("python", "x = a + b", "x = a + \\\n    b"),
        ("python", "a, b = c[1, 2], d", "(\n  a,\n  b,\n) = (\n  c[1, 2,],\n  d,\n)"),
        ("python", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
        ("python", 'def f():\n  """Two words."""\n  g()', 'def f():\n    """Two\n    words.\n    """\n\n    g()'),
        ("typescript", "function f() { return {a: 'x'} }", 'function f() {\n  return {\n    a: "x",\n  };\n}'),
        ("go", "func f() { a(); b() }", "func f() {\n\ta()\n\t// then\n\tb()\n}"),
        ("rust", "fn f() -> P { P { x: 1 } }", "fn f() -> P {\n    P {\n        x: 1, // one\n    }\n}"),
        ("java", "class A { int f() { return 1; } }", "class A\n{\n  /* one */ int f()\n  {\n    return 1;\n  }\n}"),
        ("c", "int f(void){return 1;}", "int\nf(void)\n{\n\treturn (1);\n}"),
    ],
)
def test_layout_does_not_count(grammar, one, other):
    assert of(grammar, one) == of(grammar, other)


@pytest.mark.parametrize(
    ("grammar", "one", "other"),
    [
        ("python", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
        ("python", "x = (a + b) * c", "x = a + b * c"),
        ("python", "x = (a,)", "x = (a)"),
        ("python", "x = a[1,]", "x = a[1]"),
        ("python", "x = 'a b'", "x = 'a  b'"),
        ("python", "x = 'a\\n b'", "x = 'a\\nb'"),
        ("python", "x = f'{a}'", "x = '{a}'"),
        ("python", "x = '# a'", "x = '# b'"),
        ("python", "from a import b", "from a import *"),
        ("typescript", "x = `a ${b}`", "x = `a${b}`"),
        ("typescript", "for (;a;) b()", "for (a;;) b()"),
        ("rust", "fn f() { a() }", "fn f() { a(); }"),
        ("go", 'var a = "x y"', 'var a = "xy"'),
        ("c", "#define A 1\n", "#define A 2\n"),
    ],
)
def test_meaning_does(grammar, one, other):
    assert of(grammar, one) != of(grammar, other)


def test_spacing_never_counts_and_a_changed_token_always_does():
    tokens = "def f ( a , b = 2 ) : return g ( [ a + 1 , b ] , { 3 : a } ) [ 0 ]".split()  # noqa: SIM905
    plain, chance = of("python", " ".join(tokens)), random.Random(11)
    for _ in range(200):
        spaced = [
            token + " " * chance.randint(1, 3) + "\n" * (token in "([{" and chance.randint(0, 1)) for token in tokens
        ]
        assert of("python", "".join(spaced)) == plain
        spaced[chance.choice([n for n, token in enumerate(tokens) if len(token) == 1 and token.isalnum()])] = "z "
        assert of("python", "".join(spaced)) != plain


def test_deep_nesting_does_not_overflow_the_stack():
    assert of("python", "x = " + "1 + " * 5000 + "1") != of("python", "x = " + "1 + " * 5000 + "2")


def test_it_stays_as_released_or_every_user_pays_for_a_whole_compile_again():
    assert of("python", "def f(a, b):\n    return a - b, 'c'\n").hex()[:16] == "0d3767949534f99c"
