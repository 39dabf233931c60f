"""The pipeline's parameters: its own, which the schema lists by hand, and the options of methyl-run."""

import json
import math
from typing import Any

from infometh.commands.base.option import Option
from infometh.commands.methyl_run import MethylRun
from infometh.version import __version__

SET_BY_THE_PIPELINE = {"sheet", "output", "stop_after", "threads"}


def updated_schema(text: str, options: dict[str, Option] = MethylRun.options) -> dict[str, Any]:
    schema = json.loads(text)
    passed_on = [option for name, option in options.items() if name not in SET_BY_THE_PIPELINE]
    schema["$defs"]["analysis"]["properties"] = {each.flag[2:].replace("-", "_"): _entry(each) for each in passed_on}
    schema["$defs"]["running"]["properties"]["image_tag"]["default"] = __version__
    return schema


def _entry(option: Option) -> dict[str, Any]:
    """main.nf stages a parameter that `exists`, and splits one that has `separators`."""
    entry: dict[str, Any] = {"type": "string", "description": option.meaning[0].upper() + option.meaning[1:]}
    if option.reads:
        several = {"type": ["string", "array"], "separators": ","} if option.takes_many else {}
        return entry | {"format": "file-path", "exists": True} | several
    if option.flag == "--set":
        description = "Options of single tools, as in 'call-methylation --trim 5; dmr-call --fdr 0.01'"
        return {"type": ["string", "array"], "description": description, "separators": ";"}
    if option.takes_many:
        return entry | {"type": ["string", "array"], "separators": ", []"}
    if option.choices:
        entry["enum"] = list(option.choices)
    else:
        # Nextflow takes a label such as 0 for a number.
        entry["type"] = {bool: "boolean", int: "integer", float: "number"}.get(option.type, ["string", "number"])
    limits = zip(("minimum", "maximum"), option.limits, strict=True)
    entry |= {name: limit for name, limit in limits if math.isfinite(limit)}
    return entry | ({"default": option.default} if isinstance(option.default, str | int | float) else {})


def defaults(schema: dict[str, Any]) -> dict[str, Any]:
    return {
        name: entry.get("default") for part in schema["$defs"].values() for name, entry in part["properties"].items()
    }
