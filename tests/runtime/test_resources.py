from pathlib import Path

import pytest

from unbraid.runtime import resources


@pytest.mark.parametrize(
    ("platform", "variables", "expected"),
    [
        ("linux", {}, "~/.cache/unbraid"),
        ("linux", {"XDG_CACHE_HOME": "/fast"}, "/fast/unbraid"),
        ("darwin", {}, "~/Library/Caches/unbraid"),
        ("win32", {"LOCALAPPDATA": "/local"}, "/local/unbraid/unbraid/Cache"),
        ("win32", {"UNBRAID_CACHE": "~/mine"}, "~/mine"),
    ],
)
def test_the_cache_is_where_each_system_keeps_caches(monkeypatch, platform, variables, expected):
    for name in ("UNBRAID_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(resources.sys, "platform", platform)
    assert resources.cache_folder() == Path(expected).expanduser()
