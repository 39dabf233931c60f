"""The kernels against a plain counter on pysam, on reads with every CIGAR operation."""

from collections import Counter, defaultdict

import numpy as np
import pysam
import pytest

from calling import made
from infometh import call_methylation
from infometh.formats.reads import alignments

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def messy_read(rng, bases, start, is_bottom):
    cigar, letters, at = "", "", start
    operations = ["H"] * rng.integers(2) + ["S"] * rng.integers(2) + ["M"]
    operations += (
        [*rng.choice(list("MIDNP=X"), rng.integers(7)), "M"] + ["S"] * rng.integers(2) + ["H"] * rng.integers(2)
    )
    for operation in operations:
        size = int(rng.integers(1, 70 if operation == "M" else 6))
        cigar += f"{size}{operation}"
        if operation in "M=X":
            letters += made.converted(bases, at, at + size, is_bottom, rng).ljust(size, "A")
        elif operation in "IS":
            letters += "".join(rng.choice(list("ACGT"), size))
        at += size * (operation in "MDN=X")
    letters = "".join(rng.choice(list("ACGTN")) if rng.random() < 0.05 else letter for letter in letters)
    return letters, cigar, rng.choice([10, 20, 30, 30, 40], len(letters))


def messy_reads(genome, seed):
    rng, lines = np.random.default_rng(seed), []
    for i in range(500):
        chrom, is_bottom = rng.choice(list(genome)), bool(rng.integers(2))
        starts = np.minimum(rng.integers(len(genome[chrom])) + np.array([0, rng.integers(120)]), len(genome[chrom]) - 1)
        flags = [(163, 83) if is_bottom else (99, 147), (16 * is_bottom,)][i % 4 == 0]
        for flag, start, other in zip(flags, starts, starts[::-1], strict=False):
            letters, cigar, quality = messy_read(rng, genome[chrom], start, is_bottom)
            flag |= rng.choice([0x100, 0x200, 0x400, 0x800]) if rng.random() < 0.1 else 0
            mapq, mate = rng.choice([5, 10, 42, 42, 255]), other if flag & 1 else None
            lines.append(
                made.record(f"r{i}", chrom, start, letters, flag, cigar, quality, mapq, mate, YD="fr"[is_bottom])
            )
    return [lines[i] for i in rng.permutation(len(lines))]


def plain_counter(path, genome, trim, trim_3prime):
    molecules = defaultdict(lambda: defaultdict(list))
    for read in pysam.AlignmentFile(path):
        if read.flag & 0xF04 or read.mapping_quality < 10:
            continue
        bases, letters, quality = genome[read.reference_name], read.query_sequence, read.query_qualities
        kept, changed, step = ("C", "T", 1) if read.get_tag("YD") == "f" else ("G", "A", -1)
        clips = [size if kind == pysam.CHARD_CLIP else 0 for kind, size in (read.cigartuples[0], read.cigartuples[-1])]
        read.cigartuples = [(kind, size) for kind, size in read.cigartuples if kind != pysam.CPAD]
        aligned = {i: at for i, at in read.get_aligned_pairs(matches_only=True) if at < len(bases)}
        for i, at in aligned.items():
            from_start, from_end = (clips[0] + i, clips[1] + len(letters) - 1 - i)[:: -1 if read.is_reverse else 1]
            if bases[at] != kept or letters[i] == "N" or from_start < trim[read.is_read2]:
                continue
            if from_end < trim_3prime[read.is_read2] or quality[i] < 20:
                continue
            has_variant = aligned.get(i + step) == at + step and quality[i + step] >= 20
            has_variant = has_variant and letters[i + step] not in (bases[at + step], "N")
            state = {kept: "1", changed: "0"}.get(letters[i], "x")
            molecules[read.query_name, read.reference_name][at].append((quality[i], state, has_variant))

    counts, patterns, cpgs = defaultdict(Counter), [], {chrom: made.cpgs(bases) for chrom, bases in genome.items()}
    for (_, chrom), by_position in molecules.items():
        sites, states = cpgs[chrom], {}
        for at, seen in by_position.items():
            best = [call for call in seen if call[0] == max(seen)[0]]
            if len({state for _, state, _ in best}) == 1 and best[0][1] != "x":
                counts[chrom, at][best[0][1]] += 1
                if not any(has_variant for *_, has_variant in best):
                    states[at - (genome[chrom][at] == "G")] = best[0][1]
        patterns.append((chrom, sites, "".join(states.get(site, ".") for site in sites)))
    return {key: (n["1"], n["0"], *describe(genome, *key)) for key, n in counts.items()}, made.six_counts(patterns)


def describe(genome, chrom, at):
    padded = "NN" + genome[chrom] + "NN"
    is_top = padded[at + 2] == "C"
    three = padded[at + 2 : at + 5] if is_top else padded[at : at + 3][::-1].translate(COMPLEMENT)
    return "+" if is_top else "-", "CG" if three[1] == "G" else "CHG" if three[2] == "G" else "CHH", three


@pytest.mark.parametrize(
    ("seed", "trim", "trim_3prime"), [(1, (0, 0), (0, 0)), (2, (3, 7), (5, 2)), (3, (0, 9), (0, 0))]
)
def test_calls_equal_a_plain_counter(tmp_path, monkeypatch, seed, trim, trim_3prime):
    genome = made.random_genome(seed, a=700, b=61, c=1500)
    genome["c"] = genome["c"][:600] + "AN" * 100 + genome["c"][800:]
    fasta = made.write_fasta(tmp_path / "g.fa", genome)
    bam = made.write_reads(tmp_path / "r.bam", genome, messy_reads(genome, seed))
    monkeypatch.setattr(alignments, "_BATCH_SIZE", 1)  # a batch per block, so that mates are apart
    counts, sites = plain_counter(bam, genome, trim, trim_3prime)
    result = made.call(tmp_path, bam, fasta, trim=trim, trim_3prime=trim_3prime, raw=True)
    assert len(counts) > 500
    assert result.counts == counts
    assert result.sites == sites


def test_sampling_the_other_contexts_leaves_the_calls_alone(tmp_path, monkeypatch, study):
    monkeypatch.setattr("infometh.steps.call_methylation._SAMPLED_BYTES", study.bam.stat().st_size // 4)
    summary = call_methylation(study.bam, tmp_path / "c.parquet", genome=study.fasta)
    whole = study.result.summary["levels"]
    assert made.read_sites(tmp_path / "c.parquet") == study.result.sites
    assert summary["non_cg_from_one_read_in"] == 4
    assert summary["levels"]["CG"] == whole["CG"]
    assert summary["levels"]["CHH"]["calls"] == pytest.approx(whole["CHH"]["calls"] / 4, rel=0.3)


def test_calls_at_the_border_of_two_bins_equal_a_plain_counter(tmp_path):
    border = (1 << 20) - 130  # the first contig starts at place 130
    genome = {"chr1": "A" * (border - 301) + "TCGA" * 150 + "A" * 50}
    rng = np.random.default_rng(0)
    starts = range(border - 320, border + 200, 7)
    lines = [
        made.record(f"r{s}", "chr1", s, made.converted(genome["chr1"], s, s + 90, 0, rng), quality=[30] * 90, YD="f")
        for s in starts
    ]
    bam = made.write_reads(tmp_path / "r.bam", genome, lines)
    result = made.call(tmp_path, bam, made.write_fasta(tmp_path / "g.fa", genome))
    assert (result.counts, result.sites) == plain_counter(bam, genome, (0, 0), (0, 0))
