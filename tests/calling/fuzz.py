"""Mutated inputs for every parser of calling. Each must give a result or a one-line refusal.

A longer run: NUMBA_BOUNDSCHECK=1 PYTHONPATH=tests python -m calling.fuzz ROUNDS SEED
"""

import gzip
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from calling import made
from calling.test_long_reads import calibrated, long_reads
from calling.test_oracle import messy_reads
from infometh import call_methylation, cpg_scan
from infometh.core.errors import InfomethError
from infometh.formats import bgzf

TELLING = [
    b"\0",
    b"\xff\xff\xff\x7f",
    b"\xff\xff\xff\xff",
    b"\0\0\0\x80",
    b",",
    b";",
    b"\t",
    b"\n",
    b"-",
    b">",
    b"9" * 30,
]
TELLING += [b"CGBI", b"MMZC+m", b"MLBC", b"MNI", b"G-mh.", b"XGZ"]


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        at, piece = rng.integers(len(data)), TELLING[rng.integers(len(TELLING))]
        match rng.integers(8):
            case 0 | 1 | 2:
                data[at] ^= 1 << rng.integers(8)
            case 3 | 4 | 5:
                data[at : at + len(piece)] = piece
            case 6:
                data[at : at + 1] = piece
            case _:
                del data[at + 1 : at + rng.choice([3, 10**6])]
    return bytes(data)


def fuzz(folder, rounds, seed):
    rng, genome = np.random.default_rng(seed), made.random_genome(c=400)
    fasta, path, output = made.write_fasta(folder / "g.fa", genome), folder / "input", folder / "out.parquet"
    long = long_reads(genome, 4, 90, lambda at: 0.5, calibrated)
    short, long = (
        gzip.decompress(made.write_reads(path, genome, lines).read_bytes())
        for lines in (
            messy_reads(genome, 0)[:6],
            [line.replace("m?", mode) for line, mode in zip(long, ["m?", "m.", "m", "27551"], strict=True)],
        )
    )

    def as_bam(data):
        return bgzf.compress(data) + bgzf.END_OF_FILE

    def call():
        call_methylation(path, output, genome=fasta, counts=folder / "c.txt", patterns=folder / "p.pat")

    cases = {
        "records": (lambda: as_bam(mutate(short, rng)), call),
        "mm tags": (lambda: as_bam(mutate(long, rng)), call),
        "blocks": (lambda: mutate(as_bam(short), rng), call),
        "pat": (
            lambda: mutate(b"c\t1\tCT.C\t2\nc\t9\tT\t700\n", rng),
            lambda: call_methylation(path, output, genome=fasta),
        ),
        "fasta": (lambda: mutate(b">a b\nACGTNacg\nCG\n>c\nGGCG\n", rng), lambda: cpg_scan(path, output)),
        "mask": (
            lambda: mutate(b"c\t3\t40\nc\t399\t.\tCG\tT\t9\tPASS\t.\n", rng),
            lambda: cpg_scan(fasta, output, mask=path),
        ),
    }
    outcomes = Counter()
    for _ in range(rounds):
        for name, (make, run) in cases.items():
            path.write_bytes(make())
            try:
                run()
                outcomes[name, "accepted"] += 1
            except InfomethError:
                outcomes[name, "refused"] += 1
    return outcomes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for (parser, outcome), count in sorted(fuzz(Path(scratch), int(sys.argv[1]), int(sys.argv[2])).items()):
            print(parser, outcome, count)
