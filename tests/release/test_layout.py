"""A newcomer can take in each folder, and tell each module by its name."""

from collections import Counter, defaultdict

from tests.conftest import ROOT

FOLDERS = "models", "compute", "dashboard", "ecoleeway"
SOURCE, TESTS = (
    [file for top in tops for file in (ROOT / top).rglob("*.py") if file.stem != "__init__"]
    for tops in (FOLDERS, ["tests"])
)
# Each plays one part, for each engine or page.
SIBLINGS = {
    "answers", "appraiser", "checkpoint", "downloads", "importing", "leeway", "page", "question",
    "reader", "scenario", "sensitivity", "sentences", "sidebar", "tabs",
}  # fmt: skip


def test_no_folder_is_a_heap():
    sizes = Counter(file.parent for file in SOURCE + TESTS)
    assert sizes and not {folder: size for folder, size in sizes.items() if size > 16}


def test_only_siblings_share_a_name():
    homes = defaultdict(list)
    for file in SOURCE:
        homes[file.stem].append(file.relative_to(ROOT).parts[0])
    shared = {name: set(tops) for name, tops in homes.items() if len(tops) > 1}
    assert shared.keys() == SIBLINGS and all(len(tops) == 1 for tops in shared.values())
