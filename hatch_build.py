"""Compiles the C++ core while a wheel is built. It is a plain library, so it suits every Python."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "obx/native/core.bin"
FLAGS = "-std=c++17 -O3 -ffp-contract=off -fvisibility=hidden -shared -pthread"
# The first release for Apple's own processors.
OLDEST_MACOS = 11


def system_compiler() -> list[str]:
    if named := os.environ.get("CXX", "").strip():
        return command_of(named)
    found = [] if sys.platform == "win32" else map(shutil.which, ("c++", "g++", "clang++"))
    return [path for path in found if path][:1]


def command_of(named: str) -> list[str]:
    """`CXX` names a program, perhaps with spaces in its path; or else a program and its flags."""
    if shutil.which(named):
        return [named]
    if sys.platform == "win32":
        # A backslash is no escape there. In that mode, `shlex` leaves the quotes on.
        return [word.strip('"') for word in shlex.split(named, posix=False)]
    return shlex.split(named)


def macos_version() -> int:
    """The oldest that the core is to run on. A tag has no minor version, so that rounds down."""
    wanted = os.environ.get("MACOSX_DEPLOYMENT_TARGET") or str(OLDEST_MACOS)
    return max(OLDEST_MACOS, int(wanted.split(".")[0]))


def platform_flags() -> list[str]:
    if sys.platform == "darwin":
        return ["-fPIC", "-arch", platform.machine(), f"-mmacosx-version-min={macos_version()}.0"]
    return [] if sys.platform == "win32" else ["-fPIC"]


def platform_tag() -> str:
    # On macOS, Python's own tag may say `universal2`, but the core is for one processor.
    if sys.platform == "darwin":
        return f"macosx_{macos_version()}_0_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")


class CoreHook(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        """Zig's C++ compiler is large and slow to set up, so it serves only where none is found."""
        return [] if system_compiler() else ["ziglang>=0.13"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compiler = system_compiler() or [sys.executable, "-m", "ziglang", "c++", "-mcpu=baseline"]
        flags = [*FLAGS.split(), *platform_flags()]
        source, library = Path(self.root, "obx/native/src/interface.cpp"), Path(self.root, LIBRARY)
        subprocess.run([*compiler, *flags, source, "-o", library], check=True)
        build_data.update(tag=f"py3-none-{platform_tag()}", pure_python=False)
        build_data["artifacts"].append(LIBRARY)
