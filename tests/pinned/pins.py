"""Small studies, and a digest of every table that methyl-run gives for them.

To accept a change of results that the changelog announces: python tests/pinned/pins.py
"""

import json
import tempfile
import zlib
from pathlib import Path

import numpy as np

import infometh

HERE = Path(__file__).parent
_SMALL = {"genome_size": 400_000, "change_spacing": 40_000, "change_widths": [1000, 3000, 12_000]}
_PLANT = {"organism": "plant", "genome_size": 200_000, "change_spacing": 20_000, "write": ["counts", "genome"]}
_PUBLISHED = {"method": "published", "settings": {"dmr-call": {"bandwidth": [2000], "fdr": 0.2, "correction": "BH"}}}
# The settings of methyl-sim and of methyl-run.
STUDIES = {
    "unpaired": (_SMALL | {"seed": 1, "treatment_depth": 9}, {}),
    "paired": (_SMALL | {"seed": 2, "paired": True, "read_kind": "bwa-meth"}, {}),
    "one_against_one": (_SMALL | {"seed": 3, "controls": 1, "treatments": 1, "read_kind": "nanopore"}, {}),
    "plant": (_PLANT | {"seed": 4, "references": 2}, {"settings": {"site-test": {}}}),
    "published": (_SMALL | {"seed": 5, "controls": 3, "treatments": 2}, _PUBLISHED),
}


def run_study(name, folder):
    simulation, settings = STUDIES[name]
    study, results = folder / "study", folder / "results"
    infometh.methyl_sim(study, **simulation)
    sheet = study / ("counts.csv" if "write" in simulation else "samples.csv")
    genes = next(study.glob("genes.g*"))
    infometh.methyl_run(sheet, results, genome=study / "genome.fa", genes=genes, threads=1, **settings)
    return results


def digest(results):
    """For each column of each table of the study and of its first treatment sample, a few numbers."""
    paths = [*results.iterdir(), *results.glob("samples/treatment1.*")]
    tables = sorted(path for path in paths if path.name.endswith((".tsv", ".tsv.gz", ".parquet")))
    return {
        f"{path.name}:{name}": _of_column(column)
        for path in tables
        for name, column in infometh.read_table(path).items()
    }


def _of_column(column):
    """The number of known values, and sums that change if a value changes or moves to another row."""
    known = column.dropna()
    if column.dtype.kind not in "biuf":
        return [len(known), f"{zlib.crc32(repr(column.astype(object).fillna('').tolist()).encode()):08x}"]
    values = np.nan_to_num(known.to_numpy(float), posinf=0, neginf=0)
    if column.name.endswith(("p_value", "q_value")):
        values = np.log(values + 1e-300)
    weights = 1 + known.index.to_numpy() % 7
    sums = np.maximum(values, 0) @ weights, np.minimum(values, 0) @ weights
    return [len(known), *(round(total) if column.dtype.kind != "f" else float(f"{total:.8g}") for total in sums)]


def pinned(name):
    return json.loads((HERE / f"{name}.json").read_text())


if __name__ == "__main__":
    for study in STUDIES:
        with tempfile.TemporaryDirectory() as scratch:
            columns = digest(run_study(study, Path(scratch)))
        lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(numbers)}" for name, numbers in columns.items())
        (HERE / f"{study}.json").write_text(f"{{\n{lines}\n}}\n")
