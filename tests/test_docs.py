"""The manual's links lead somewhere, and its examples on the samples run."""

import re

import pytest

from mobviz.runtime.locations import APP_ROOT

PAGES = [APP_ROOT / "README.md", APP_ROOT / "sample_data/README.md", *APP_ROOT.glob("docs/*.md")]
WITH_EXAMPLES = [page for page in PAGES if 'load_sample("' in page.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
            assert anchor in [each.lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S):
        exec(example, names)
    assert "mobviz" in names
