"""A simulated study: its design, its samples, and everything that is true of one contig."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infometh.commands.methyl_sim import CHANGE_KINDS, GROUPS, UNCONVERTED, MethylSim
from infometh.core.codes import CHG, CHH
from infometh.simulate import genome
from infometh.simulate import methylome as laws
from infometh.simulate.artefacts import Artefacts, Flaws, draw_variants, spoil
from infometh.simulate.methylome import Change, Methylome
from infometh.simulate.molecules import Drawn, draw_molecules

_USUAL_CONTIG = 130_000_000
_GENOME_SIZES = {"human": 3_000_000, "plant": 600_000}
_CHANGE_WIDTHS = {"human": (1000, 3000, 60_000), "plant": (1000, 3000, 10_000)}
_CHANGE_SPACINGS = {"human": 100_000, "plant": 30_000}
_FEWEST_CHANGED_CPGS = 3
# The share of the variance between individuals that two samples of one individual do not have in common.
_WITHIN_PAIR = 0.1
_TRANSPOSON_LEVELS = {CHG: 0.55, CHH: 0.12}
_STREAMS = (
    "genome", "sequence", "baseline", "individual", "sample", "molecules", "reads", "counts", "network", "variants",
    "flaws", "batch",
)  # fmt: skip
NO_ARTEFACTS = Artefacts()


@dataclass(frozen=True)
class Study:
    """What to simulate. None stands for the organism's default, or for `depth`."""

    seed: int = MethylSim.seed
    organism: str = MethylSim.organism
    genome_size: int | None = None
    contigs: int | None = None
    controls: int = MethylSim.controls
    treatments: int = MethylSim.treatments
    references: int = 0
    depth: float = MethylSim.depth
    treatment_depth: float | None = None
    reference_depth: float | None = None
    paired: bool = False
    variation: float = MethylSim.variation
    change_kinds: tuple[str, ...] = CHANGE_KINDS
    change_widths: Sequence[int] | None = None
    change_spacing: int | None = None
    effect: float = MethylSim.effect
    model: str = MethylSim.model
    read_kind: str = MethylSim.read_kind
    call_error: float = MethylSim.call_error
    artefacts: Artefacts = NO_ARTEFACTS

    @property
    def size(self) -> int:
        return self.genome_size or _GENOME_SIZES[self.organism]

    @cached_property
    def contig_lengths(self) -> dict[str, int]:
        """Longest first; the last is about half as long."""
        shares = np.linspace(1.0, 0.6, self.contigs or max(2, round(self.size / _USUAL_CONTIG)))
        ends = np.rint(np.cumsum(shares) / shares.sum() * self.size).astype(int)
        return {f"chr{i + 1}": length for i, length in enumerate(np.diff(ends, prepend=0).tolist())}

    def rng(self, stream: str, *keys: int) -> np.random.Generator:
        """Each purpose has its own stream, so one option changes only what it is about."""
        return np.random.default_rng([self.seed, _STREAMS.index(stream), *keys])


class Sample(NamedTuple):
    """`key` seeds what is the sample's own, and `individual` what it shares with its pair."""

    name: str
    group: str
    pair: str
    depth: float
    key: int
    individual: int
    batch: int = 0
    artefacts: Artefacts = NO_ARTEFACTS


def samples(study: Study) -> list[Sample]:
    sizes = study.controls, study.treatments, study.references
    depths = study.depth, study.treatment_depth or study.depth, study.reference_depth or study.depth
    found = []
    for code, (group, size, depth) in enumerate(zip(GROUPS, sizes, depths, strict=True)):
        artefacts = study.artefacts if group in study.artefacts.affected else NO_ARTEFACTS
        for i in range(size):
            in_pair, key = study.paired and group != "reference", 3 * i + code
            pair = f"pair{i + 1}" if in_pair else ""
            individual, batch = 3 * i if in_pair else key, i % study.artefacts.batches
            found.append(Sample(f"{group}{i + 1}", group, pair, depth, key, individual, batch, artefacts))
    return found


class Contig:
    """One contig of a study. Only what is asked for is drawn, and always the same for one seed."""

    def __init__(self, study: Study, index: int) -> None:
        self.study, self.index = study, index
        self.name = f"chr{index + 1}"
        self.length = study.contig_lengths[self.name]
        rng = study.rng("genome", index)
        self.genes = genome.draw_genes(rng, study.organism, index + 1, self.length, study.size)
        self.domains = genome.draw_domains(rng, study.organism, self.genes)
        self.cpgs = genome.draw_cpgs(rng, study.organism, self.length, self.domains)
        self.density = genome.cpg_density(self.cpgs)
        self.changes = self._place_changes(rng)
        rng = study.rng("baseline", index)
        if study.model == "ising":
            self._baseline = laws.ising_parameters(rng, self.length)
        else:
            self._baseline = laws.cell_type_logits(rng, self.cpgs, self._usual_logits(rng), self.changes)
        self._typical_level = self._law(np.zeros(len(self.cpgs)), laws.CELL_TYPE_SHARES, False).mean
        self.changes = [self._with_direction(change) for change in self.changes]

    @cached_property
    def sequence(self) -> np.ndarray:
        return genome.draw_sequence(self.study.rng("sequence", self.index), self.length, self.cpgs)

    @cached_property
    def contexts(self) -> np.ndarray:
        return genome.contexts_of(self.sequence)

    @cached_property
    def variants(self) -> np.ndarray:
        """Flaws.alleles and .copies of the affected groups."""
        rng = self.study.rng("variants", self.index)
        return draw_variants(rng, self.cpgs, self.length, self.study.artefacts.variants)

    def methylome(self, sample: Sample) -> Methylome:
        shares = laws.CELL_TYPE_SHARES
        shares = shares * np.exp(self.study.variation * self.study.rng("individual", sample.individual).normal(size=3))
        return self._law(self._own_logits(sample, self.cpgs), shares / shares.sum(), sample.group == "treatment")

    def molecules(self, sample: Sample, methylome: Methylome) -> Drawn:
        rng = self.study.rng("molecules", self.index, sample.key)
        settings = sample.depth, self.study.read_kind, self.study.call_error, sample.artefacts.unconverted
        molecules = draw_molecules(rng, self.cpgs, self.length, methylome, *settings)
        unconverted = None if self.study.read_kind == "nanopore" else sample.artefacts.unconverted
        spoil(rng, molecules, self.cpgs, self.flaws(sample, molecules), unconverted)
        return molecules

    def flaws(self, sample: Sample, molecules: Drawn) -> Flaws:
        rng, n, own = self.study.rng("flaws", self.index, sample.key), len(molecules.start), sample.artefacts
        alleles, copies = self.variants if own.variants else np.zeros((2, self.length), np.uint8)
        haplotype, has_escaped = rng.integers(0, 2, n, np.uint8), rng.random(n, np.float32) < own.escaped
        return Flaws(alleles, copies, haplotype, has_escaped, np.array(own.read_bias), float(own.bias_effect))

    def non_cpg_levels(self, sample: Sample) -> np.ndarray:
        """The chance that a CHG or CHH cytosine reads as methylated, for each base, unless the molecule escaped."""
        unconverted = sample.artefacts.unconverted
        if self.study.organism == "human":
            return np.full(self.length, unconverted, np.float32)
        sites = np.flatnonzero((self.contexts == CHG) | (self.contexts == CHH))
        high = np.where(self.contexts[sites] == CHG, *_TRANSPOSON_LEVELS.values())
        usual = np.where(genome.inside(sites, self.domains), high, UNCONVERTED)
        level = laws.logistic(np.log(usual / (1 - usual)) + self._own_logits(sample, sites))
        for change in self.changes if sample.group == "treatment" else ():
            rows = change.sites(sites)
            level[rows] += change.dmml * (high[rows] if change.dmml > 0 else 2 * level[rows])
        levels = np.zeros(self.length, np.float32)
        level = level.clip(UNCONVERTED, 1)
        levels[sites] = level + (1 - level) * (unconverted - UNCONVERTED) / (1 - UNCONVERTED)
        return levels

    def _law(self, own_logits: np.ndarray, shares: np.ndarray, is_changed: bool) -> Methylome:
        if self.study.model == "ising":
            return laws.ising(self.cpgs, self.density, self._baseline, own_logits, self.changes, is_changed=is_changed)
        return laws.mixture(self.cpgs, self._baseline + own_logits, shares, self.changes, is_changed)

    def _own_logits(self, sample: Sample, positions: np.ndarray) -> np.ndarray:
        total = np.zeros(len(positions))
        sources = ("individual", sample.individual, 1 - _WITHIN_PAIR), ("sample", sample.key, _WITHIN_PAIR)
        for stream, key, share in sources:
            for scale, part in ((2000, 0.8), (30_000, 0.2)):
                curve = laws.drift(self.study.rng(stream, key, self.index, scale), positions, scale)
                total += (share * part) ** 0.5 * curve
        total *= self.study.variation
        if self.study.artefacts.batches > 1:
            curve = laws.drift(self.study.rng("batch", sample.batch, self.index), positions, 2000)
            total += self.study.artefacts.batch_effect * curve
        return total

    def _usual_logits(self, rng: np.random.Generator) -> np.ndarray:
        if self.study.organism == "plant":
            bodies = np.array([(gene.start + 300, gene.end - 100) for gene in self.genes]).reshape(-1, 2)
            in_body = genome.inside(self.cpgs, bodies[rng.random(len(bodies)) < 0.3])
            return np.where(genome.inside(self.cpgs, self.domains), 2.2, np.where(in_body, 0.8, -4.0))
        islands = self.domains[rng.random(len(self.domains)) < 0.9]
        if not len(islands):
            return np.full(len(self.cpgs), 1.6)
        shores = np.column_stack([islands[:, 0] - 600, islands, islands[:, 1] + 600])
        return np.interp(self.cpgs, shores.ravel(), np.tile([1.6, -3.3, -3.3, 1.6], len(islands)))

    def _place_changes(self, rng: np.random.Generator) -> list[Change]:
        """Each kind at each width in turn; in every other round they lie on the start of a gene."""
        study = self.study
        widths = study.change_widths or _CHANGE_WIDTHS[study.organism]
        spacing = study.change_spacing or _CHANGE_SPACINGS[study.organism]
        designs = list(itertools.product(widths, study.change_kinds))
        starts_of_genes = np.array([gene.tss for gene in self.genes])
        changes, position = [], 0
        for i, (width, kind) in enumerate(itertools.cycle(designs)):
            start, gene = position + int(rng.uniform(0.5, 1.2) * spacing), ""
            following = np.searchsorted(starts_of_genes, start + width)
            if i // len(designs) % 2 == 0 and following < len(self.genes):
                host = self.genes[following]
                upstream = width // 4
                start, gene = host.tss - (upstream if host.strand == "+" else width - upstream), host.name
            position = start + width
            if position > self.length:
                break
            change = Change(start, position, kind, 0.0, gene)
            if len(self.cpgs[change.sites(self.cpgs)]) >= _FEWEST_CHANGED_CPGS:
                changes.append(change)
        return changes

    def _with_direction(self, change: Change) -> Change:
        if change.kind != "mean":
            return change
        is_high = self._typical_level[change.sites(self.cpgs)].mean() > 0.5
        return change._replace(dmml=-self.study.effect if is_high else self.study.effect)
