import pytest
from conftest import KEYWORDS_ONLY, found, paths, put

from vikingfs.documents.source_code import definitions_in

ON = "source_code = true\n"
BILLS = '''\
#!/usr/bin/env python
# Copyright 2020 Someone
"""Splits the heating bill by floor area."""

RATE = 3


class Meter:
    HELP = """
def not_one():
"""

    @property
    def reading(
        self,
    ):
        def inner():
            pass

        return kilowatts


# Rounds to the cent.
async def settle(total):
    return total


settle(epilogue)
'''


def test_code_is_one_setting_away_and_is_split_at_definitions(make, root):
    ws = make({"money/bills.py": BILLS})
    assert ws.status().unsearched == {".py": 1} and "source_code = true" in ws.status().advice[0]
    put(root, {".vikingfs/config.toml": ON + KEYWORDS_ONLY})
    assert ws.sync().added == 1 and not ws.status().advice
    for word, headings in ("kilowatts", ["Meter", "reading"]), ("cent", ["settle"]), ("epilogue", []):
        hit = ws.find(word, mode="flat").hits[0]
        assert word in hit.text and hit.headings == headings
    assert ws.abstract("money/bills.py") == "Splits the heating bill by floor area. Defines Meter, settle and reading."
    assert all(ws.grep(line, fixed=True) for line in BILLS.split("\n") if line.strip())


def test_an_overview_lists_the_definitions(make):
    code = "".join(f"def step_{n}(value):\n" + "    value = value * 2 + 1\n" * 10 for n in range(9))
    assert "lines 89-99 step_8" in make({"a.py": code}, config=ON).overview("a.py")


@pytest.mark.parametrize(
    ("path", "code", "names"),
    [
        ("a.go", "type Pump struct {\n\tx int\n}\nfunc (p *Pump) Run() {\n}\nfunc main() {}", "Pump Pump>Run main"),
        ("a.rs", "impl<'a> Drop for Pump<'a> {\n  pub(crate) fn drop(&'a self) {\n  }\n}", "Pump Pump>drop"),
        (
            "a.ts",
            "export class A extends B {\n  async go(x: F<y>): Promise<void> {\n    if (x) {\n    }\n  }\n}\n"
            "/*\nfunction no() {}\n*/\nexport const stop = async (x) => {\n};\nrun(() => {\n});",
            "A A>go stop",
        ),
        (
            "A.java",
            "public class A {\n  private int n = f(1);\n  public Map<K, V> get(int a,\n      int b) throws E {\n  }\n}",
            "A A>get",
        ),
        ("a.cs", "namespace N\n{\n  class A\n  {\n    void Go()\n    {\n    }\n  }\n}", "N N>A N>A>Go"),
        ("a.c", "int proto(void);\nstatic char *\nname(int a)\n{\nout:\n  while (a) {}\n}", "name"),
        ("a.rb", "module M\n  def self.ok?\n  end\nend", "M M>ok?"),
        ("a.sh", "back_up() {\n  tar c .\n}\nback_up", "back_up"),
        ("a.sql", "CREATE TABLE IF NOT EXISTS meters (\n  id int\n);", "meters"),
    ],
)
def test_definitions_in_other_languages(path, code, names):
    assert [">".join(each.names) for each in definitions_in(code.split("\n"), path)] == names.split()


def test_what_nobody_wrote_here_is_left_out(make, root):
    code = "function otter() {}\n"
    others = {
        "a.min.js": code,
        "vendor/b.js": code,
        "c.js": code.strip() * 99,
        "d.go": f"// Code generated. DO NOT EDIT.\n{code}",
    }
    ws = make({"own.js": code} | others, config=ON)
    assert found(ws, "otter") == ["own.js"] and paths(ws.status().skipped) == ["c.js", "d.go"]
    put(root, {".vikingfs/config.toml": f'include = ["d.go"]\n{ON}{KEYWORDS_ONLY}'})
    assert ws.sync().added == 1


def test_a_key_in_a_comment_stays_out_of_the_abstract(make):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    ws = make({"a.sh": f"# Deploys with {key}\ngo\n"}, config=ON)
    assert "Deploys" in ws.abstract("a.sh") and key not in ws.abstract("a.sh") + ws.overview("")


def test_status_says_why_built_code_is_unsearched(make):
    [advice] = make({"src/build/notes.py": "def f(): pass\n"}, config=ON).status().advice
    assert "src/build/notes.py" in advice and "`include`" in advice
