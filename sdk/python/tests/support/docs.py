"""The code samples in the docs."""

import re
from pathlib import Path


def python_samples(page: Path) -> list[str]:
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
