"""Builds testdeck, and packs it as an archive, a Python wheel and an npm package."""

import argparse
import base64
import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NPM_PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}
# The oldest versions of macOS that Rust builds for.
MACOS_TAGS = {"x86_64": "macosx_10_12_x86_64", "aarch64": "macosx_11_0_arm64"}
WINDOWS_TAGS = {"x86_64": "win_amd64", "aarch64": "win_arm64"}
NOTICE = re.compile(r"(licen[cs]e|copying|notice)", re.IGNORECASE)

Files = dict[str, bytes]


@dataclass
class Product:
    about: dict[str, Any]
    """This is what `cargo metadata` says of testdeck."""
    target: str
    program: str
    binary: bytes
    licences: Files

    @property
    def processor(self) -> str:
        return self.target.partition("-")[0]

    @property
    def system(self) -> str:
        """Returns the system as npm calls it."""
        return (
            "win32" if "windows" in self.target else "darwin" if "apple" in self.target else "linux"
        )

    @property
    def stem(self) -> str:
        return f"testdeck-{self.about['version']}"

    def mode(self, name: str) -> int:
        return 0o755 if name.endswith(f"/{self.program}") else 0o644


def output_of(*command: str, **variables: str) -> str:
    environment = os.environ | variables
    return subprocess.check_output(command, cwd=ROOT, env=environment, encoding="utf-8")


def compile_binary(target: str | None, profile: str) -> Path:
    command = ["cargo", "build", "--locked", "--bin=testdeck", f"--profile={profile}"]
    command += [
        "--message-format=json-render-diagnostics",
        *([f"--target={target}"] if target else []),
    ]
    # Without this, the program would need Visual C++'s runtime to be installed.
    static = {"CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS": "-Ctarget-feature=+crt-static"}
    messages = map(json.loads, output_of(*command, **static).splitlines())
    return Path(next(message["executable"] for message in messages if message.get("executable")))


def notices(packages: list[dict[str, Any]], target: str) -> bytes:
    """Returns the licences of the crates in the binary, most of which demand to go with it."""
    tree = output_of(
        "cargo", "tree", "--locked", "--edges=normal", "--prefix=none", f"--target={target}"
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    parts = []
    for package in packages:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            parts.append(
                f"# {package['name']} {package['version']} ({package['license']})".encode()
            )
            files = sorted(Path(package["manifest_path"]).parent.iterdir())
            parts += [
                file.read_bytes() for file in files if file.is_file() and NOTICE.match(file.name)
            ]
    return b"\n\n".join(parts)


def build(target: str | None, profile: str) -> Product:
    binary = compile_binary(target, profile)
    target = target or output_of("rustc", "--print=host-tuple").strip()
    metadata = output_of(
        "cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={target}"
    )
    packages = json.loads(metadata)["packages"]
    about = next(package for package in packages if package["name"] == "testdeck")
    licences = {
        "LICENSE": (ROOT / "LICENSE").read_bytes(),
        "THIRD-PARTY.txt": notices(packages, target),
    }
    return Product(about, target, binary.name, binary.read_bytes(), licences)


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def write_zip(path: Path, files: Files, product: Product) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            # Installers make a file executable only if it is marked as a regular file too.
            entry.external_attr = (0o100000 | product.mode(name)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def write_tar(path: Path, files: Files, product: Product) -> Path:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mode = product.mode(name)
            entry.mtime = int((ROOT / "Cargo.toml").stat().st_mtime)
            archive.addfile(entry, io.BytesIO(content))
    return path


def write_archive(product: Product, folder: Path) -> Path:
    name = f"{product.stem}-{product.target}"
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.*"))]
    manual = {page.relative_to(ROOT).as_posix(): page.read_bytes() for page in pages}
    files = inside(name, {product.program: product.binary} | product.licences | manual)
    if product.system == "win32":
        return write_zip(folder / f"{name}.zip", files, product)
    return write_tar(folder / f"{name}.tar.gz", files, product)


def wheel_platform(product: Product) -> str:
    if product.system == "win32":
        return WINDOWS_TAGS[product.processor]
    if product.system == "darwin":
        return MACOS_TAGS[product.processor]
    # The binary names the versions of glibc that it needs, so pip refuses a system with an older one.
    needed = max(int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", product.binary))
    return f"manylinux_2_{needed}_{product.processor}"


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(product: Product, folder: Path) -> Path:
    about = product.about
    tag = f"py3-none-{wheel_platform(product)}"
    metadata = (
        f"Metadata-Version: 2.4\nName: testdeck\nVersion: {about['version']}\n"
        f"Summary: {about['description']}\nLicense-Expression: {about['license']}\n"
    ) + "".join(f"License-File: {name}\n" for name in product.licences)
    wheel = f"Wheel-Version: 1.0\nGenerator: testdeck\nRoot-Is-Purelib: false\nTag: {tag}\n"

    info = f"{product.stem}.dist-info"
    files = {f"{product.stem}.data/scripts/{product.program}": product.binary}
    files |= inside(info, {"METADATA": metadata.encode(), "WHEEL": wheel.encode()})
    files |= inside(f"{info}/licenses", product.licences)
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    return write_zip(folder / f"{product.stem}-{tag}.whl", files, product)


def write_npm_package(product: Product, folder: Path) -> Path:
    processor = NPM_PROCESSORS[product.processor]
    manifest = {
        field: product.about[field] for field in ("name", "version", "description", "license")
    }
    # The command is the binary itself, so no script stands between it and its terminal or signals.
    manifest |= {
        "bin": {"testdeck": f"bin/{product.program}"},
        "os": [product.system],
        "cpu": [processor],
    }
    files = {
        "package.json": json.dumps(manifest, indent=2).encode(),
        f"bin/{product.program}": product.binary,
    }
    path = folder / f"{product.stem}-npm-{product.system}-{processor}.tgz"
    return write_tar(path, inside("package", files | product.licences), product)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--target", help="a Rust target, such as x86_64-pc-windows-gnu [default: this machine]"
    )
    parser.add_argument("--profile", default="dist", help="a Cargo profile [default: dist]")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "target/packages", help="[default: target/packages]"
    )
    options = parser.parse_args()

    product = build(options.target, options.profile)
    options.out.mkdir(parents=True, exist_ok=True)
    for write in (write_archive, write_wheel, write_npm_package):
        print(write(product, options.out))


if __name__ == "__main__":
    main()
