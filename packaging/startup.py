"""Lists the functions that the server runs at its start, for build.rs. It needs Valgrind.

Run it when the compiler, a dependency or the version has changed, since their names change too.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target/release/testdeck"
LIST = ROOT / "packaging/startup-functions.txt"
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "startup", "version": "1"},
}
MESSAGES: list[dict[str, object]] = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]
# The server looks for secrets in every variable, and most users have some.
USUAL_VARIABLES = {"LS_COLORS": "di=01;34", "SHOP_TOKEN": "tea-for-2-at-four"}
FUNCTION = re.compile(r"^fn=([^'\n]+)", re.MULTILINE)


def link(*options: str) -> None:
    command = ["cargo", "rustc", "--locked", "--release", "--bin=testdeck", "--", *options]
    subprocess.run(command, cwd=ROOT, check=True)


def functions_of_one_start(folder: Path) -> set[str]:
    profile = folder / "profile"
    command = ["valgrind", "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
    command += [f"--callgrind-out-file={profile}", str(BINARY), "mcp"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **USUAL_VARIABLES}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder / "shop", env=environment, stdin=pipe, stdout=pipe, encoding="utf-8"
    ) as server:
        assert server.stdin and server.stdout
        for message in MESSAGES:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                assert "result" in json.loads(server.stdout.readline())
    return set(FUNCTION.findall(profile.read_text(encoding="utf-8")))


def main() -> None:
    link("-Cstrip=none")
    symbols = subprocess.check_output(["nm", "--defined-only", "-j", BINARY], encoding="utf-8")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "assets/demo", folder / "shop")
        # The first start creates the database, and the second finds it.
        functions = functions_of_one_start(folder) | functions_of_one_start(folder)
    names = sorted(functions.intersection(symbols.split()))
    LIST.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")

    # Cargo does not watch the list, or each change to it would compile everything again.
    (ROOT / "src/main.rs").touch()
    link()


if __name__ == "__main__":
    main()
