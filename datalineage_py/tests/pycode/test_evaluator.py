from __future__ import annotations

import time
from pathlib import Path
from textwrap import dedent

import pytest

from datalineage.pycode.evaluator import Evaluator
from datalineage.pycode.repository import Repository
from datalineage.pycode.text import HOLE, Origin, sql_listing
from datalineage.pycode.values import Call, Choice, External, Unknown, Value


class RecordingHost:
    def __init__(self) -> None:
        self.gaps: list[str] = []

    def call(self, callee: Unknown, call: Call) -> Value:
        return NotImplemented

    def construct(self, class_name: str, bases: list[External], call: Call) -> Value:
        return NotImplemented

    def gap(self, origin: Origin, cause: str) -> None:
        self.gaps.append(cause)


def evaluate(root: Path, code: str, files: dict[str, str] | None = None) -> tuple[Value, list[str]]:
    """The value that the code leaves in `x`, and the gaps."""
    for name, content in {"app/main.py": code, **(files or {})}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(content))
    repository, host = Repository(root), RecordingHost()
    names = Evaluator(repository, host).run(repository.parse(root / "app/main.py"), "main")
    return names.get("x"), host.gaps


def shown(value: Value) -> Value:
    """Unknowns as `?`, and choices as sets."""
    if isinstance(value, Choice):
        return {shown(option) for option in value.options}
    if isinstance(value, (list, tuple)):
        return type(value)(map(shown, value))
    if isinstance(value, dict):
        return {shown(key): shown(item) for key, item in value.items()}
    if isinstance(value, str):
        return value.replace(HOLE, "?")
    return "?" if isinstance(value, Unknown) else value


AS_PYTHON_DOES = [
    "s = 'a'; n = 3; x = f'{s}.{n:02d} {s!r} {{b}}'",
    "x = '{0}.{t} {{y}} {0} {c[k]}'.format('a', t='b', c={'k': 1}) + '{}{}'.format(1, 2)",
    "x = ['%s.%03d 5%%' % ('a', 7), '%(t)s' % {'t': 'b'}]",
    "x = ', '.join(c.upper() for c in ' a b '.strip().split()).replace('B', 'C')",
    "a = {'k': 1}; x = {**a, 'j': a.get('z', 2)} | dict(m=a['k']); x.update(n=4)",
    "x = {k: v for k, v in zip('abc', range(3)) if v != 1}",
    "x = []\nfor i, t in enumerate(['a', 'b', 'c'], 1):\n    if t == 'b': continue\n    x += [(i, t)]",
    "x = 0\nwhile True:\n    x += 1\n    if x > 4: break",
    "def f(a, b='b', *rest, c, **more): return [a, b, rest, c, more]\nx = f(1, *[2, 3], **{'c': 4, 'd': 5})",
    "def f(a):\n    return lambda b: a + b\nx = list(map(f('s.'), ['t', 'u']))",
    "from functools import partial\ndef f(a, b): return a + b\nx = partial(f, b='2')('1')",
    "def f():\n    global x\n    x = 1\nf()",
    "def f():\n    yield 1\n    yield from [2, 3]\na, *x = f()",
    "class C:\n    S = 's'\n    def __init__(self, t): self.t = t\n"
    "    @property\n    def name(self): return self.S + self.t\nx = C('t').name",
    "from dataclasses import dataclass\n@dataclass\nclass C:\n    a: str\n    b: int = 2\nx = C('a').b",
    "from os import path as p; from pathlib import Path\n"
    "x = [p.join(p.dirname('/a/b.py'), 'c'), str(Path('/a/b').parent / 'c'), Path('a/b.sql').stem]",
    "import textwrap; x = textwrap.dedent('  a\\n    b')",
    "x = sorted({'b', 'a'} | {'c'} - {'c'})",
    "x = [None or 'a', '' and 1, 1 < 2 < 1, 'a' in ['a'], 'abc'[1:], [1, 2][-1]]",
]


@pytest.mark.parametrize("code", AS_PYTHON_DOES)
def test_known_values_are_what_python_gives(tmp_path: Path, code: str) -> None:
    names: dict[str, Value] = {}
    exec(code, names)
    assert evaluate(tmp_path, code) == (names["x"], [])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = f'select a from {lib.t()} t'.upper()", "SELECT A FROM ? T"),
        ("x = ['a' + lib.b, '%s.t' % lib.s, '{s}.t'.format(**lib.names)]", ["a?", "?.t", "?.t"]),
        ("if lib.flag:\n    x = 'a'\nelse:\n    x = 'b'", {"a", "b"}),
        ("def f():\n    if lib.flag: return 'a'\n    return 'b'\nx = f()", {"a", "b"}),
        ("d = {'k': 'a'}\nif lib.flag: d['k'] = 'b'\nx = d['k']", {"a", "b"}),
        ("x = 'a'\ntry:\n    lib.f()\nexcept Exception:\n    x = 'b'", {"a", "b"}),
        ("x = {'dev': 'a', 'prod': 'b'}[lib.env]", {"a", "b", "?"}),
        ("x = [f't_{t}' for t in lib.tables()]", ["t_?"]),
        ("x = 'a' if len([t for t in lib.tables()]) > 1 else 'b'", {"a", "b"}),
        ("x = {**lib.settings}.get('k', 'default')", "?"),
        ("def f(a='default'): return a\nx = f(**lib.settings)", "?"),
        ("import os; x = f\"{os.getenv('PATH', 'a')}.{os.environ['PATH']}.{os.getenv('PATH')}\"", "a.?.?"),
        ("import os; x = 'a' if os.getenv('ENV', 'dev').lower() == 'prod' else 'b'", {"a", "b"}),
        ("x = [1 / 0, [][1], 9**9**9, 'a' * 10**9, f'{1:>999999999}']", ["?"] * 5),
    ],
)
def test_what_is_unknown_stays_open(tmp_path: Path, code: str, expected: Value) -> None:
    value, gaps = evaluate(tmp_path, "import lib\n" + code)
    assert (shown(value), gaps) == (expected, [])


def test_imports_within_the_repository(tmp_path: Path) -> None:
    code = """
        import common.names as names
        from common import names as again
        from .near import *
        x = [names.table('a'), again.SCHEMA, NEAR]
    """
    files = {
        "common/names.py": "from .base import SCHEMA\ndef table(t): return f'{SCHEMA}.{t}'",
        "common/base.py": "from common import names\nSCHEMA = 's'",
        "app/near.py": "NEAR = 'n'",
    }
    assert evaluate(tmp_path, code, files) == (["s.a", "s", "n"], [])


def test_reads_only_sql_files_of_the_repository_and_writes_nothing(tmp_path: Path) -> None:
    (tmp_path / "outside.sql").write_text("select 2")
    code = """
        from pathlib import Path
        here = Path(__file__).resolve().parent
        (here / 'q.sql').write_text('changed')
        with open(here / 'q.sql') as file:
            x = [file.read(), (here / '../../outside.sql').read_text(), open(here / '.env').read()]
    """
    value, _ = evaluate(tmp_path / "repo", code, {"app/q.sql": "select 1", "app/.env": "KEY=1"})
    assert shown(value) == ["select 1", "?", "?"]


@pytest.mark.parametrize(
    ("code", "gap"),
    [
        ("while True: pass", "a loop does not end within 1,000 rounds"),
        ("for i in range(1_000_000_000_000): pass", "a range has more than 10,000 items"),
        ("def f(): return f()\nf()", "f() recurses too deeply"),
        ("for i in range(9999):\n for j in range(9999): y = i", "the file takes too many steps to evaluate"),
    ],
)
def test_runaway_code_costs_one_gap_and_little_time(tmp_path: Path, code: str, gap: str) -> None:
    start = time.process_time()
    assert evaluate(tmp_path, f"x = 1\n{code}") == (1, [gap])
    assert time.process_time() - start < 5


def test_values_that_double_stay_small(tmp_path: Path) -> None:
    code = "s = 'a'; t = (1,)\nfor i in range(80):\n    s = s + s; t = (t, t)\nx = [len(s), f'{t}', t == t]"
    assert shown(evaluate(tmp_path, code)[0]) == ["?", "?", "?"]


def test_sql_keeps_the_lines_it_was_written_on(tmp_path: Path) -> None:
    code = r'''
        SCHEMA = "s"
        COLUMNS = """a,
            b"""
        x = (
            f"select {COLUMNS} "
            # A comment between the parts.
            f"from {SCHEMA}.t\nwhere c = 'one "
            "two' "
        ).strip() + """ \
            order by d"""
    '''
    listing = sql_listing(evaluate(tmp_path, code)[0], Origin(tmp_path, 0))
    assert list(zip(map(str.strip, listing.code.split("\n")), listing.lines, strict=True)) == [
        ("select", 6),
        ("a,", 3),
        ("b", 4),
        ("from s.t", 8),
        ("where c = 'one two'", 8),
        ("order by d", 11),
    ]
