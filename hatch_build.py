"""Compiles the C++ core while a wheel is built. It is a plain library, so it suits every Python."""

import os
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


def system_compiler() -> list[str]:
    if named := os.environ.get("CXX"):
        return shlex.split(named)
    found = [] if sys.platform == "win32" else map(shutil.which, ("c++", "g++", "clang++"))
    return [path for path in found if path][:1]


class CoreHook(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        """Zig's C++ compiler is large and slow to set up, so it serves only where none is found."""
        return [] if system_compiler() else ["ziglang>=0.13"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compiler = system_compiler() or [sys.executable, "-m", "ziglang", "c++", "-mcpu=baseline"]
        flags = [*FLAGS.split(), *(["-fPIC"] if sys.platform != "win32" else [])]
        source, library = Path(self.root, "obx/native/src/interface.cpp"), Path(self.root, LIBRARY)
        subprocess.run([*compiler, *flags, source, "-o", library], check=True)
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(tag=f"py3-none-{platform}", pure_python=False)
        build_data["artifacts"].append(LIBRARY)
