"""The build's choices for other systems. Only the choices are tested here, and no build."""

from types import SimpleNamespace

import pytest
from packaging.tags import mac_platforms

import hatch_build


@pytest.mark.parametrize(
    ("system", "named", "command"),
    [
        ("linux", "ccache g++ -m64", ["ccache", "g++", "-m64"]),
        ("linux", "'/opt/my tools/g++' -m64", ["/opt/my tools/g++", "-m64"]),
        ("win32", r"C:\mingw\bin\g++.exe", [r"C:\mingw\bin\g++.exe"]),
        ("win32", r'"C:\My Tools\clang++.exe" -m64', [r"C:\My Tools\clang++.exe", "-m64"]),
    ],
)
def test_the_named_compiler_is_split_as_its_system_does(system, named, command, monkeypatch):
    monkeypatch.setenv("CXX", named)
    monkeypatch.setattr(hatch_build, "sys", SimpleNamespace(platform=system))
    assert hatch_build.system_compiler() == command


def test_a_compilers_path_needs_no_quotes(tmp_path, monkeypatch):
    compiler = tmp_path / "my compiler"
    compiler.touch(mode=0o700)
    monkeypatch.setenv("CXX", str(compiler))
    assert hatch_build.system_compiler() == [str(compiler)]


@pytest.mark.parametrize("machine", ["arm64", "x86_64"])
@pytest.mark.parametrize(("target", "version"), [("", 11), ("10.9", 11), ("13.4", 13)])
def test_a_macos_tag_says_what_the_core_is_built_for(machine, target, version, monkeypatch):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", target)
    monkeypatch.setattr(hatch_build, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(hatch_build, "platform", SimpleNamespace(machine=lambda: machine))
    assert hatch_build.platform_tag() == next(mac_platforms((version, 0), machine))
    assert {machine, f"-mmacosx-version-min={version}.0"} <= set(hatch_build.platform_flags())
