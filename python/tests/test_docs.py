"""Runs the examples of README.md and docs/. A page's blocks run in order, in one fresh folder.

```cpp          a program, or the body of one
```python       a page's blocks share their variables
```sh           runs under `sh -e`
```LANG manual  does not run
```LANG a.ext   is saved under that name, for later blocks
"""

import os
import re
import subprocess
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("WGK_BUILD", ROOT / "build"))
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# JavaScript examples run in the tests of web/.
NOT_RUN_HERE = {"text", "json", "js", "html", "wgsl", "cmake", "mermaid"}


class Block(NamedTuple):
    place: str
    language: str
    argument: str
    code: str

    @property
    def symbol(self):
        return re.sub(r"\W", "_", self.place)


def blocks_of(page):
    text = page.read_text()
    for found in re.finditer(r"^( *)```(\S*) *(\S*)\n(.*?)^\1```$", text, re.M | re.S):
        line = text.count("\n", 0, found.start()) + 1
        yield Block(f"{page.name}:{line}", found[2], found[3], textwrap.dedent(found[4]))


def as_namespace(block):
    code = re.sub(r"^#include.*", "", block.code, flags=re.M)
    if "int main(" in code:
        code = re.sub(r"int main\(\)(.*)\}", r"int run()\1 return 0; }", code, flags=re.S)
    else:
        code = f"int run() {{ {code} return 0; }}"
    name, line = block.place.split(":")
    return f'#line {int(line) + 1} "{name}"\nnamespace {block.symbol} {{ {code} }}\n'


@pytest.fixture(scope="module")
def cpp_examples(tmp_path_factory):
    """One program for all pages, which compiles far sooner than one for each block."""
    blocks = [
        b for page in PAGES for b in blocks_of(page) if (b.language, b.argument) == ("cpp", "")
    ]
    source = "".join(
        f"#include <{name}>\n" for name in ("wgk/wgk.h", "cassert", "iostream", "vector")
    )
    for block in blocks:
        source += "".join(re.findall(r"^#include.*\n", block.code, re.M))
    source += "".join(map(as_namespace, blocks))
    source += "int main(int, char** argv) {\n"
    for block in blocks:
        source += f'if (argv[1] == std::string("{block.place}")) return {block.symbol}::run();\n'
    folder = tmp_path_factory.mktemp("cpp")
    (folder / "examples.cpp").write_text(source + "return 1; }\n")
    flags = ["-std=c++20", f"-I{ROOT}/include", f"-L{BUILD}", "-lwgk", f"-Wl,-rpath,{BUILD}"]
    subprocess.run([os.environ.get("CXX", "c++"), "examples.cpp", *flags], cwd=folder, check=True)
    return folder / "a.out"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, request, tmp_path, monkeypatch):
    for name in ("src", "examples", "scripts", "bench", "include"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(BUILD)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)
    monkeypatch.setenv("WGK_TUNING", str(tmp_path / "tuning.json"))
    variables = {}
    for block in blocks_of(page):
        print("running", block.place)
        if "." in block.argument:
            Path(block.argument).parent.mkdir(parents=True, exist_ok=True)
            Path(block.argument).write_text(block.code)
        elif block.argument == "manual":
            continue
        elif block.language == "sh":
            subprocess.run(["sh", "-exc", block.code], check=True)
        elif block.language == "python":
            exec(compile(block.code, block.place, "exec"), variables)
        elif block.language == "cpp":
            subprocess.run([request.getfixturevalue("cpp_examples"), block.place], check=True)
        else:
            assert block.language in NOT_RUN_HERE, f"{block.place}: say what language this is"
