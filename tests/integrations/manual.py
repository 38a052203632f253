"""The examples of the manual, as they stand in it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def block_with(part: str, page: str, language: str) -> str:
    (block,) = (block for block in blocks(page, language) if part in block)
    return block
