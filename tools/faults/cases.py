"""What the measuring scripts share: running a program, splitting the cases, and writing a manifest."""
import json
import random
import subprocess
from pathlib import Path

PARTS = ("develop", "held-out")
# A planted fault whose fix saves less than this share of the time counts as healthy.
HARMLESS_SHARE = 0.05

Entry = dict[str, object]


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def split(rules: dict[str, str]) -> dict[str, list[str]]:
    """Hold out a random third of the cases of each rule."""
    held_out: set[str] = set()
    for rule in set(rules.values()):
        names = sorted(name for name in rules if rules[name] == rule)
        held_out.update(random.Random(rule).sample(names, round(len(names) / 3)))
    return {part: [name for name in rules if (name in held_out) == (part == "held-out")] for part in PARTS}


def verdict(rule: str, before: float, after: float) -> Entry:
    if before - after < HARMLESS_SHARE * before:
        return {"harmless": rule}
    return {"rule": rule, "measured_saving": round(before - after, 7)}


def write_manifest(path: Path, entries: list[Entry]) -> None:
    path.write_text("[\n " + ",\n ".join(map(json.dumps, entries)) + "\n]\n")
