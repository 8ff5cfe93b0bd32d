"""Write docs/capabilities.md from the table of refusals: python -m docs.make.capabilities"""

from pathlib import Path

from plumewise.study.capabilities import REFUSALS

PAGE = Path(__file__).parents[1] / "capabilities.md"
INTRO = """# What goes together

Histories, suspects, held sources, heads, a random field, priors on the aquifer and its boundaries,
every sampler and every surrogate can be combined, apart from the rows below. `plumewise check` says
which [route](methods.md#routes) a study gets, and why. This page is made from the table that
refuses them, by `python -m docs.make.capabilities`.

| Key | What is refused | What to do |
|---|---|---|
"""


def page() -> str:
    def sentence(text: str) -> str:
        return f"{text[0].upper()}{text[1:]}"

    rows = (
        f"| `{each.key}` | {sentence(each.reason)} | {sentence(each.mend)} |\n" for each in REFUSALS
    )
    return INTRO + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
