import re

import unbraid


def test_the_demo_finds_what_was_planted(cli, tmp_path):
    outcome = cli("demo", "--out", tmp_path, "--no-report")
    findings = dict(line.split("\t") for line in outcome.out.splitlines()[1:])
    assert list(findings) == ["pcor", "deconvolve", "score", "h2", "rg", "partition"]
    for command in ("pcor", "rg"):
        called, right, true = map(int, re.findall(r"\d+", findings[command]))
        assert right >= 0.8 * max(called, true)
    before, after = unbraid.load(tmp_path / "score").scores["aupr"]
    assert after > before > 0.5
    assert not [line for name in findings for line in unbraid.load(tmp_path / name).warnings]
    assert findings["partition"].startswith("brain ")
    assert "--force" in cli("demo", "--out", tmp_path).refusal()
    assert cli("demo", "--out", tmp_path, "--no-report", "--force").out == outcome.out
