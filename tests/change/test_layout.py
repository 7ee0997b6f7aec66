"""What a formatter could have done, and accepting it."""

import pytest

from auwai.indexer.layout import Tokens, words
from auwai.store import Readers
from tests.change.support import module

FORMATTED = [
    ("py", "x = f(a,b)", "x = f(\n    a,\n    b,\n)"),
    ("py", "x = 'it\\'s'", 'x = "it\'s"'),
    ("py", "x = a + b", "x = (\n    a\n    + b\n)"),
    ("py", "if a:\n  b()", "if a:\n    b()"),
    ("py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
    ("js", "const f = x => g('a')", 'const f = (x) =>\n  g("a");'),
    ("ts", "type A = B | C", "type A =\n  | B\n  | C;"),
    ("go", "package a\nfunc f() { g(a, b) }", "package a\nfunc f() {\n\tg(\n\t\ta, b,\n\t)\n}"),
    ("rs", "fn f() { g(a, b); }", "fn f() {\n    g(\n        a,\n        b,\n    );\n}"),
    ("c", "int f(){return 1;}", "int f()\n{\n\treturn 1;\n}"),
    ("sh", "if a; then\n  b\nfi", "if a; then\n\tb\nfi"),
    ("sh", "a b c", "a b \\\n  c"),
    ("sh", "#!/bin/sh\na|b >c;d", "#!/bin/sh\na | b > c; d"),
    ("sh", "(\n  a\n)", "(\n    a\n)"),
    ("sh", "if a; then b | c\nfi", "if a; then\n  b |\n    c\nfi"),
    ("jsx", "x = <p>\n a &lt;\n b {c}\n <d/>\n</p>", "x = <p>\n  a &lt;\n  b {c}\n  <d/>\n</p>"),
    ("tsx", "x = <p>a b<c/></p>", "x = (\n  <p>\n    a\n    b\n    <c />\n  </p>\n);"),
    (
        "js",
        "() => { if (a) return\nb()\nreturn }",
        "() => {\n  if (a) return;\n  b();\n  return;\n}",
    ),
    ("kt", "val x = f(-a, b).c() ?: d", "val x = f(\n    -a,\n    b,\n)\n    .c()\n    ?: d"),
    (
        "c",
        "#if A\n#define B \\\n c; \\\n d\n#endif",
        "#if A\n  #define B \\\n   c;  \\\n   d\n#endif",
    ),
    ("rb", "x = %w[\n a\n b\n]\ny=a+1", "x = %w[\n  a\n  b\n]\ny = a + 1"),
    ("rb", 'x = "a" \\\n "b"', 'x = "a" \\\n    "b"'),
]

TRAPS = [
    ("py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
    ("py", "x = 'a b'", "x = 'a  b'"),
    ("py", "x = f'{a} {b}'", "x = f'{a}{b}'"),
    ("py", "x = 'allow\\n'", "x = 'deny\\n'"),
    ("py", "x = 'a'", "x = 'A'"),
    ("py", "x = r'\\''", 'x = r"\'"'),
    ("py", "x = 1  # a b", "x = 1  # ab"),
    ("py", "x = (a,)", "x = (a)"),
    ("py", "x[a,]", "x[a]"),
    ("py", "x = ['a', 'b']", "x = ['a' 'b']"),
    ("py", "x = (a + b) * c", "x = a + b * c"),
    ("py", "assert a, b", "assert (a, b)"),
    ("py", "f(a, b)", "f((a, b))"),
    ("py", "if a: b; c", "if a: b\nc"),
    ("py", "x = a \\\n-b", "x = a\n-b"),
    ("py", "x = ((a, b),)", "x = ((a, b))"),
    ("py", "with (a, b) as c: pass", "with a, b as c: pass"),
    ("py", "(a, b), c = d", "(a, b),\nc = d"),
    ("py", "x = a(b)", "x = a\r(b)"),
    ("js", "function f() { return a }", "function f() { return\ra }"),
    ("js", "function f() { 'use strict'; a }", "function f() { ;'use strict'; a }"),
    ("js", "x = (a?.b).c", "x = a?.b.c"),
    ("js", "function f() { return a }", "function f() { return\na }"),
    ("js", "function f() { return (\na) }", "function f() { return\na }"),
    ("js", "a;\n(b)", "a\n(b)"),
    ("js", "if (a) b()", "if (a); b()"),
    ("js", "x = [a,]", "x = [a,,]"),
    ("js", "x = `a b`", "x = `a  b`"),
    ("js", "x = /a b/", "x = /a  b/"),
    ("js", "f = () => ({})", "f = () => {}"),
    ("js", "for (;a;) b()", "for (a;;) b()"),
    ("js", "'use strict'; a()", "('use strict'); a()"),
    ("jsx", "x = <p>a b</p>", "x = <p>ab</p>"),
    ("jsx", "x = <p>a <b/></p>", "x = <p>a<b/></p>"),
    ("jsx", "x = <p><a/> <b/></p>", "x = <p><a/><b/></p>"),
    ("jsx", "x = <p>{a} {b}</p>", "x = <p>{a}\n{b}</p>"),
    ("tsx", "x = <p>{a} {b}</p>", "x = <p>{a}{b}</p>"),
    ("tsx", "x = <p>&lt; &gt;</p>", "x = <p>&lt;&gt;</p>"),
    ("go", "package a\nfunc f() { return g() }", "package a\nfunc f() { return\ng() }"),
    ("go", "package a\n//go:embed a\nvar b c", "package a\nvar b c //go:embed a"),
    ("rs", "fn f() { let x = (a,); }", "fn f() { let x = (a); }"),
    ("c", "#define F(x) y", "#define F (x) y"),
    ("c", "#define A 1\nint b;", "#define A 1 \\\nint b;"),
    ("c", "// a\nint b;", "// a \\\nint b;"),
    ("sh", "a=b c", "a= b c"),
    ("sh", "rm a/b", "rm a/ b"),
    ("sh", "rm $a/b", "rm $a /b"),
    ("sh", "rm a/ \\\nb", "rm a/\\\nb"),
    ("sh", "a \\\n b", "a\n b"),
    ("sh", "a 2>b", "a 2 >b"),
    ("sh", "[ a = b ]", "[ a=b ]"),
    ("sh", "[ a ]", "[a]"),
    ("sh", "cat <<E\na\nE", "cat <<E\n a\nE"),
    ("sh", "#!/bin/sh\na", " #!/bin/sh\na"),
    ("rb", "f (1) + 2", "f(1) + 2"),
    ("rb", "x = %w[a b]", "x = %w[ab]"),
    ("rb", "x = <<E\na\nE", "x = <<E\n a\nE"),
    ("php", "<?php a(); ?>b c", "<?php a(); ?>b  c"),
    ("php", "<?php a(); ?>b", "<?php a(); ?> b"),
    ("php", "<?php a();", " <?php a();"),
    ("yaml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
    ("py", "def f(:\n  a", "def f(:\n    a"),
]

# Each holds one place that is a space on one side and a line break on the other.
BREAKS = {
    ("kt", "fun f() {\n%s\n}"): [
        *("if (a) return~b(c)", "return@l~a", "x = a~- b", "x = a~[b]", "g()~{ b }", "x = a~::b"),
        *("x = a~in b", "x = a /* c */~- b", "x = a~/* c */ - b"),
    ],
    ("js", "async function* f() {\n%s\n}"): [
        *("return~(a)", "return~-a", "return~`a`", "return /* b */~(a)", "yield~[a]", "throw~a"),
        *("x = async~(a) => b", "x = (a)~=> b", "using~a = b"),
    ],
    ("ts", "%s"): ["abstract~class A {}", "interface~A {}", "class A { accessor~a }"],
    ("go", "package a\nfunc f() {\n%s\n}"): ["switch a()~{ case true: b() }", "g(a~)"],
    ("py", "%s"): ["x = a +~b", "assert~a", "x:~int"],
    ("c", "%s"): ["#if A\n#else~int a;\n#endif", "#include <a>~int a;", "int a;~#define B\n"],
    ("cpp", "%s"): ["#ifdef A~int a;\n#endif", "#if A &&~B\n#endif"],
    ("sh", "%s"): ["[ a~= b ]", "!~a", "a ==~b"],
}
# And here a space on one side, and nothing on the other.
SPACES = {
    ("rb", "%s"): ["a +~1", "not~(a) || b", "defined?~(a) && b", "=begin\n~=end\na\n=end"],
    ("kt", "fun f() {\n%s\n}"): ["@A~(b) c()"],
    ("go", "package a\n%s"): ["~//go:generate a\nvar a b"],
    ("js", "%s"): ["x = a <~!--b", "x = <p>a~<b/>\n</p>", "x = <p>a ~b</p>"],
    ("c", "%s"): ["/* *\\\n~/ int a; /* */", '#define A "b ~\\\nc"'],
    ("php", "<?php %s"): ["new~\\A();", "a(); ?>~\n"],
    ("sh", "%s"): ["a~<(b)", "a {b}~>c", "!~(a)", "(~(a))"],
}
TRAPS += [
    (ending, around % text.replace("~", " "), around % text.replace("~", other))
    for cases, other in ((BREAKS, "\n"), (SPACES, ""))
    for (ending, around), texts in cases.items()
    for text in texts
]
TRAPS += [
    ("py", "# a\n# coding: utf-7\nb", "# a\n\n# coding: utf-7\nb"),
    ("py", "a\nb", "a\n b"),
    ("go", 'package a\n// b\nimport "C"', 'package a\n// b\n\nimport "C"'),
    ("sh", "a \\\n b", "a \\\n\n b"),
    ("jsx", "x = <p>a <b/></p>", "x = <p>a\n<b/></p>"),
]


def is_layout(ending, old, new):
    sides = [text.encode().split(b"\n") for text in (old, new)]
    one, other = (Tokens(f"a.{ending}", lines).shape(1, len(lines)) for lines in sides)
    return one is not None and one == other and words(sides[0]) == words(sides[1])


def test_what_formatters_do_is_layout():
    assert [case for case in FORMATTED if not is_layout(*case)] == []


def test_what_changes_the_meaning_never_is():
    assert [case for case in TRAPS if is_layout(*case)] == []


def test_the_traps_are_modified_units(branch):
    branch.start({f"{n}.{ending}": f"{old}\n" for n, (ending, old, _) in enumerate(TRAPS)})
    branch.put({f"{n}.{ending}": f"{new}\n" for n, (ending, _, new) in enumerate(TRAPS)})
    assert branch.review(layout=True).units == 0
    assert len({path for _, path, _ in branch.left()}) == len(TRAPS)


@pytest.fixture
def formatted(abc):
    """`a` and `b` were read, and `c` was not. A formatter ran, and `b` was edited too."""
    abc.call("index")
    abc.call("read", "m.py::a", "m.py::b", session="reader")
    abc.call("record", "m.py:4", "On the check.")
    text = module("a", "b", "c", b=2).replace("    ", "  ")
    abc.write("m.py", text.replace("load_a(a_in)", "load_a(\n    a_in,\n  )"))
    return abc


@pytest.mark.parametrize("base", [None, "main"])
def test_one_command_accepts_it_and_brings_reads_and_findings(formatted, base):
    assert [kind for kind, _, _ in formatted.left()] == ["layout", "modified", "layout"]
    assert formatted.read_symbols() == set()
    formatted.call("read", layout=True, base=base, session="formatter")
    assert [symbol for _, _, symbol in formatted.left()] == (["b"] if base else ["b", "c"])
    assert formatted.read_symbols() == {"a"}
    assert formatted.call("status", readers=Readers(by=["formatter"])).read_chunks == 0
    assert [(each.line, each.stale) for each in formatted.call("findings")] == [(6, False)]
    assert formatted.call("read", layout=True, base=base).chunks == 0
    formatted.assert_verified()


def test_diff_says_that_only_the_layout_changed(formatted):
    assert [(d.symbol, d.layout) for d in formatted.call("diff", ".")] == [
        ("a", True),
        ("b", False),
    ]
    (finding,) = formatted.call("findings")
    assert "auwai read --layout" in formatted.run("diff", finding.id).stderr


def test_a_dedent_since_the_read_is_not_accepted(branch):
    branch.start({"m.py": "def f():\n    if a:\n        b()\n        c()\n"}).read_all()
    branch.replace("m.py", "        c()", "    c()")
    assert branch.call("read", layout=True).chunks == 0


def test_wrapping_in_a_namespace_is_layout_for_what_is_inside(branch):
    branch.start({"a.cpp": "int f(int a) {\n    return a;\n}\n"}).read_all()
    branch.write("a.cpp", "namespace n {\n    int f(int a) {\n        return a;\n    }\n}\n")
    branch.call("read", layout=True)
    assert [(c.start_line, c.read) for c in branch.call("chunks")] == [
        (1, False),
        (2, True),
        (5, False),
    ]
