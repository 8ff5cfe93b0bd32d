import re

import pytest

from docs.make import reference
from tests.studies import ROOT


def test_the_study_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
