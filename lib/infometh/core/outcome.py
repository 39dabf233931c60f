"""What a step returns."""

from typing import Any

# What a step read, kept, dropped and fitted; ready for JSON. The runner prints the sentences under "notes" and
# "warnings".
Summary = dict[str, Any]
