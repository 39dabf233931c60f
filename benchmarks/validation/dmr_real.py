"""IMR90 against H1 (Lister et al. 2009; 2 v 2, 1.1 Mb of chr21), beside the regions that dmrseq reports.

python benchmarks/validation/dmr_real.py ../shared/real/counts/human_imr90_vs_h1

The files are counts without reads, so each call is taken as a read of its own and only the level is tested.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from dmr_studies import intervals, read_dmrs, write_models

from infometh import jsd_diff
from infometh.core.codes import COUNT_COLUMNS
from infometh.core.intervals import overlap_pairs
from infometh.simulate.genome import cpg_density


def main(source: Path) -> None:
    paths = sorted(source.glob("*.cov.gz"), key=lambda path: ("imr90" not in path.name.lower(), path.name))
    counts = [pd.read_csv(path, sep="\t", header=None, index_col=1)[[5, 4]] for path in paths]
    table = pd.concat(counts, axis=1).fillna(0).sort_index()
    position, values = table.index.to_numpy() - 1, table.to_numpy().T.astype(np.uint32)
    index = {"chrom": np.zeros(len(position), np.int32), "start": position, "density": cpg_density(position)}
    empty = index | dict.fromkeys(COUNT_COLUMNS, np.zeros(len(position), np.uint32))
    calls = [empty | {"start0": values[2 * i], "start1": values[2 * i + 1]} for i in range(4)]
    theirs = pd.read_csv(source / "expected_dmrseq_regions.tsv", sep="\t", comment="#").query("qval < 0.05")
    theirs = {"chrom": np.zeros(len(theirs), np.int32), **{name: theirs[name].to_numpy() for name in theirs}}
    print(f"| comparison | DMRs | kb | of dmrseq's {len(theirs['start'])} regions, met in its direction |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        models = write_models(Path(folder), ["IMR90a", "IMR90b", "H1a", "H1b"], calls, int(position[-1]) + 2)
        for test, reference in (((0, 1), (2, 3)), ((0,), (2,)), ((0, 2), (1, 3)), ((0,), (1,)), ((2,), (3,))):
            groups = [[models[i] for i in group] for group in (test, reference)]
            jsd_diff(*groups, Path(folder, "diff.parquet"))
            dmrs = read_dmrs(Path(folder, "diff.parquet"))
            ours, region = overlap_pairs(intervals(dmrs), intervals(theirs))
            n_met = len(set(region[dmrs["dmml"][ours] * theirs["stat"][region] > 0]))
            name = " v ".join(", ".join(path.name.split(".")[0] for path in group) for group in groups)
            print(f"| {name} | {len(dmrs['start'])} | {(dmrs['end'] - dmrs['start']).sum() / 1000:.0f} | {n_met} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
