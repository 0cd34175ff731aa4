"""The guides link to what exists, and name every field of JSON."""

import json
import re

import pytest
from harness import PROF, SOURCE, run

GUIDES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("doc/*.md")])
GOLDEN = SOURCE / "tests" / "golden"


def anchors(guide):
    titles = re.findall(r"^#+ (.*)", guide.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.name)
def test_each_link_leads_somewhere(guide):
    for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", guide.read_text()):
        target = guide.parent / name if name else guide
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


def test_the_readme_lists_each_guide():
    listed = (SOURCE / "README.md").read_text().split("## Documentation")[1]
    assert set(re.findall(r"\(doc/(.*?)\)", listed)) == {p.name for p in SOURCE.glob("doc/*.md")}


def fields_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(fields_in, value.values()))
    return set().union(*map(fields_in, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize(
    "arguments",
    [
        "report --by thread --top-down v1-outside.prof",
        "report --by time v1-outside.prof",
        "report --metric live v1-heap.prof",
        "report --metric lock v1-locks.prof",
        "report --metric holder v1-locks.prof",
        "diff --rates v1-names.prof v1-packed.prof",
        "check v1-losses.prof",
    ],
)
def test_each_field_of_json_is_described(arguments):
    document = json.loads(run(PROF, *arguments.split(), "--json", cwd=GOLDEN, status=None).stdout)
    described = set(re.findall(r"`(\w+)`", (SOURCE / "doc" / "reports.md").read_text()))
    fields = {re.sub(r"^(self|total)_", "", field) for field in fields_in(document) - described}
    assert not fields - described
