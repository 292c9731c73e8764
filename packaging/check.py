"""Installs this machine's packages outside the checkout, with no Rust on the PATH, and uses each.

It needs pipx, uv and npm. Its argument is the folder that build.py wrote them to.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 300
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "check", "version": "1"},
}


def only(folder: Path, *patterns: str) -> Path:
    found = [path for pattern in patterns for path in folder.glob(pattern)]
    if len(found) != 1:
        sys.exit(f"{folder} has {len(found)} files like {' or '.join(patterns)}, and must have one")
    return found[0]


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not installed")


def ask_for_suites(command: list[str], folder: Path, environment: dict[str, str]) -> str:
    """Returns what the MCP server answers when an agent asks for the suites."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, "mcp"], cwd=folder, env=environment, stdin=pipe, stdout=pipe, encoding="utf-8"
    ) as server:
        requests, replies = server.stdin, server.stdout
        assert requests and replies

        def send(**message: Any) -> None:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=requests, flush=True)

        send(id=1, method="initialize", params=HELLO)
        replies.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "list_available_suites", "arguments": {}})
        return replies.readline()


def use(name: str, command: list[str], home: Path, environment: dict[str, str]) -> None:
    shop = home / f"shop of {name}"
    demo = [*command, "demo", shop.name, "--no-open"]
    subprocess.run(
        demo,
        cwd=home,
        env=environment,
        check=True,
        timeout=PATIENCE_SECONDS,
        stdout=subprocess.DEVNULL,
    )
    reply = ask_for_suites(command, shop, environment)
    if "checkout" not in reply:
        sys.exit(f"{name}: the server did not list the demo's suites: {reply}")
    print(f"{name}: the demo and the server work")


def check(packages: Path, home: Path) -> None:
    folders = os.environ["PATH"].split(os.pathsep)
    without_rust = [folder for folder in folders if not shutil.which("cargo", path=folder)]
    own_folders = "PIPX_HOME PIPX_BIN_DIR PIPX_MAN_DIR UV_CACHE_DIR npm_config_cache XDG_CONFIG_HOME XDG_DATA_HOME"
    environment = os.environ | {name: str(home / name) for name in own_folders.split()}
    environment["PATH"] = os.pathsep.join(without_rust)

    shutil.unpack_archive(only(packages, "*.tar.gz", "*.zip"), home / "archive")
    wheel = str(only(packages, "*.whl"))
    subprocess.run([program("pipx"), "install", "--quiet", wheel], env=environment, check=True)
    commands = {
        "archive": [str(only(home / "archive", "*/testdeck", "*/testdeck.exe"))],
        "pipx": [str(only(home / "PIPX_BIN_DIR", "testdeck*"))],
        "uvx": [
            program("uvx"),
            "--quiet",
            "--offline",
            "--python",
            sys.executable,
            "--from",
            wheel,
            "testdeck",
        ],
        "npx": [
            program("npx"),
            "--yes",
            "--offline",
            "--package",
            str(only(packages, "*.tgz")),
            "testdeck",
        ],
    }
    for name, command in commands.items():
        use(name, command, home, environment)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(sys.argv[1]).resolve(), Path(scratch))
