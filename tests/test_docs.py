"""The manual's links lead somewhere, its names exist, and its examples on the samples run."""

import re
from functools import cache
from pkgutil import resolve_name

import pytest

import mobviz
from mobviz.runtime.locations import APP_ROOT

DOCS = APP_ROOT / "docs"
MANUAL = sorted(DOCS.glob("*.md"))
PAGES = [
    APP_ROOT / name for name in ("README.md", "CHANGELOG.md", "sample_data/README.md")
] + MANUAL


def read(page):
    return page.read_text("utf-8")


@cache
def run_examples(page):
    """The variables that a page's examples leave behind."""
    names = {}
    for example in re.findall(r"```python\n(.*?)```", read(page), re.S):
        exec(example, names)
    return names


def on_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(APP_ROOT)))


@on_pages(PAGES)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(linked).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_links_every_page():
    readme = read(APP_ROOT / "README.md")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def test_the_reference_has_every_public_name():
    functions = read(DOCS / "library.md").partition("\n## Dataset")[0]
    assert set(mobviz.__all__) - set(re.findall(r"`(\w+)[(`]", functions)) == set()


def test_the_reference_names_only_what_a_dataset_has():
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", read(DOCS / "library.md"), re.M))
    names = set(re.findall(r"`(\w+)[(`]", first_cells))
    assert "fixes" in names
    assert names - set(dir(mobviz.Dataset())) == set()


@on_pages(MANUAL)
def test_named_functions_exist(page):
    for name in re.findall(r"`(mobviz(?:\.\w+)+)", read(page)):
        assert resolve_name(name) is not None


def test_the_architecture_lists_the_folders():
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", read(DOCS / "architecture.md"), re.M))
    folders = {path.parent.name for path in APP_ROOT.glob("mobviz/*/__init__.py")}
    assert set(re.findall(r"`(\w+)`", first_cells)) == folders


@pytest.mark.slow
@on_pages([page for page in PAGES if 'load_sample("' in read(page)])
def test_examples_run(page):
    assert "mobviz" in run_examples(page)


@pytest.mark.slow
def test_the_follower_is_helped_as_the_walk_through_says():
    found = run_examples(DOCS / "reproduce-the-papers.md")
    assert found["partner"] == "T01"
    verdicts = found["scores"].set_index(["model", "company"])["verdict"]
    assert verdicts["nonlinear", "combined"] == "helps"


@pytest.mark.slow
def test_the_traced_student_has_contacts_as_the_walk_through_says():
    found = run_examples(DOCS / "trace-contacts.md")
    assert set(found["chain"]["generation"]) == {1, 2}
    assert found["monday"]["probability"].max() > 0.5


@pytest.mark.slow
def test_the_herd_splits_and_is_led_as_the_walk_through_says():
    found = run_examples(DOCS / "study-a-herd.md")
    assert set(found["events"]["kind"]) == {"split", "merge"}
    assert found["leaders"]["user"].iloc[0] == "H03"
    assert found["hidden"].ratio < 1
    assert len(found["filled"]) > 0
