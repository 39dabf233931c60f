"""The jobs of one study, in order, and where their files go."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from infometh.core.errors import SettingError
from infometh.formats.sample_sheet import CONTROL, REFERENCE, TREATMENT, Design, Sample
from infometh.pipeline.checks import CALLS, COUNTS, READS, Inputs
from infometh.pipeline.jobs import Job
from infometh.steps import step_of

# CPU per sample, relative to one another; used only for the time left.
_COSTS = {
    "cpg-scan": 0.5, "call-methylation": 20, "ising-fit": 3, "gu-stats": 5, "jsd-diff": 10, "dmr-call": 2,
    "gene-rank": 1, "hellinger-weibull": 4, "dimp-roc": 1, "dmg-glm": 0.5, "dimp-profile": 0.5, "site-test": 4,
    "methyl-report": 2,
}  # fmt: skip
TOOLS = tuple(_COSTS)
SAMPLE_PLACEHOLDER = "{sample}"
RECORDS = "summaries"


@dataclass
class Plan:
    """`common` holds settings for every tool that has them, `settings` those for one, and `labels` group names."""

    design: Design
    inputs: Inputs
    folder: Path
    genome: Path | None
    genes: Path | None
    tracks: bool
    common: Mapping[str, Any]
    settings: Mapping[str, Mapping[str, Any]]
    labels: Mapping[str, str]
    jobs: list[Job] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._results: list[Path] = []
        self._call_reads()
        if self.inputs.ising:
            self._ising_branch()
        if self.inputs.methyl_it:
            self._methyl_it_branch()
        self._report()

    def _call_reads(self) -> None:
        samples = [sample for sample in self.design.samples if self.inputs.kinds[sample.id] == READS]
        samples = [sample for sample in samples if self.inputs.methyl_it or sample.group != REFERENCE]
        if not samples:
            return
        index = self._add("cpg-scan", self.folder / "genome.cpg.parquet", genome=self.genome)
        for sample in samples:
            counts = {"counts": self._counts(sample)[0], "context": self.inputs.contexts}
            calls = self._add(
                "call-methylation",
                self._file(sample, "calls.parquet"),
                sample,
                reads=self.design.paths(sample),
                genome=self.genome,
                cpg_index=index,
                sample=sample.name,
                **(counts if self.inputs.methyl_it else {}),
            )
            self._results.append(calls)

    def _ising_branch(self) -> None:
        compared = self.design.group(CONTROL) + self.design.group(TREATMENT)
        models = {}
        for sample in compared:
            is_called = self.inputs.kinds[sample.id] == CALLS
            calls = self.design.paths(sample) if is_called else [self._file(sample, "calls.parquet")]
            model = self._file(sample, "model.parquet")
            models[sample.id] = self._add("ising-fit", model, sample, calls=calls, sample=sample.name)
        for sample in compared:
            tracks = self._tracks(Path("samples", sample.id))
            units = self._add("gu-stats", self._file(sample, "gu.tsv.gz"), sample, model=models[sample.id], **tracks)
            self._results += [models[sample.id], units]
        diff = self._add(
            "jsd-diff",
            self.folder / "diff.parquet",
            test=[models[sample.id] for sample in self.design.group(TREATMENT)],
            reference=[models[sample.id] for sample in self.design.group(CONTROL)],
            paired=self.design.paired,
            **self._tracks(Path("differences")),
        )
        self._results += [diff, self._add("dmr-call", self.folder / "dmrs.tsv", diff=diff, genes=self.genes)]
        if self.genes:
            self._results.append(self._add("gene-rank", self.folder / "genes.tsv", diff=diff, genes=self.genes))

    def _methyl_it_branch(self) -> None:
        reading = {"genome": self.genome} | ({"context": self.inputs.contexts} if self.inputs.contexts else {})
        compared = self._count_arguments(CONTROL) | self._count_arguments(TREATMENT) | reading
        reference = self._count_arguments(REFERENCE)
        signal = self._add("hellinger-weibull", self.folder / "signal.parquet", **compared, **reference)
        can_confirm = reference and self.jobs[-1].arguments["method"] != "published"
        confirmed = {"confirmed": self.folder / "confirmed_sites.tsv"} if can_confirm else {}
        dimps = self._add("dimp-roc", self.folder / "dimps.tsv.gz", signal=signal, **confirmed)
        self._results += [signal, dimps, *confirmed.values()]
        if self.genes:
            self._results.append(self._add("dmg-glm", self.folder / "dmgs.tsv", dimps=dimps, genes=self.genes))
            density = self.folder / "dimp_density.tsv"
            self._results.append(
                self._add("dimp-profile", density, dimps=dimps, features=[self.genes], genome=self.genome)
            )
        if min(len(self.design.group(CONTROL)), len(self.design.group(TREATMENT))) == 1 or "site-test" in self.settings:
            # The tables must be read as hellinger-weibull reads them.
            given = self.settings.get("hellinger-weibull", {})
            dialect = {name: given[name] for name in ("format", "columns", "merge_strands") if name in given}
            sites = self._add("site-test", self.folder / "sites.tsv", **compared, **dialect, significant_only=True)
            self._results.append(sites)

    def _report(self) -> None:
        extras: dict[str, Any] = {"figures": self.folder / "figures", "multiqc": self.folder / "infometh_mqc.json"}
        extras |= {f"{group}_label": label for group, label in self.labels.items()} | {"paired": self.design.paired}
        if self.genes:
            extras["gsea"] = self.folder / "genes.rnk"
        tracks = [job.arguments["tracks"] for job in self.jobs if job.arguments.get("tracks")]
        if tracks:
            extras |= {"igv": self.folder / "igv_session.xml", "genome": self.genome}
        self._add(
            "methyl-report", self.folder / "report.html", results=self._results + tracks, genes=self.genes, **extras
        )

    def _file(self, sample: Sample, ending: str) -> Path:
        return self.folder / "samples" / f"{sample.id}.{ending}"

    def _counts(self, sample: Sample) -> list[Path]:
        is_table = self.inputs.kinds[sample.id] == COUNTS
        return self.design.paths(sample) if is_table else [self._file(sample, "CX_report.txt.gz")]

    def _count_arguments(self, group: str) -> dict[str, Any]:
        lanes = [(path, sample.name) for sample in self.design.group(group) for path in self._counts(sample)]
        return {group: [path for path, _ in lanes], f"{group}_names": [name for _, name in lanes]} if lanes else {}

    def _tracks(self, name: Path) -> dict[str, Any]:
        return {"tracks": self.folder / "tracks" / name} if self.tracks else {}

    def _add(self, tool: str, output: Path, of: Sample | None = None, /, **arguments: Any) -> Path:
        accepted = inspect.signature(step_of(tool)).parameters
        arguments = {name: value for name, value in arguments.items() if value is not None} | {"output": output}
        outputs = [value for name, value in arguments.items() if name in _OUTPUTS]
        for name, value in self.settings.get(tool, {}).items():
            option = f"{tool} --{name.replace('_', '-')}"
            if name not in accepted:
                raise SettingError(f"There is no option {option}. See {tool} --help.")
            if name in _SET_HERE or isinstance(arguments.get(name), Path):
                raise SettingError(f"methyl-run sets {option} itself. Use its sheet and its own options instead.")
            arguments[name] = _for_sample(value, of)
            if of and name in _PER_SAMPLE_OUTPUTS and arguments[name] == value:
                raise SettingError(
                    f"{option} would be overwritten by each sample. Put {SAMPLE_PLACEHOLDER} in the name."
                )
        arguments = {name: value for name, value in self.common.items() if name in accepted} | arguments
        name = f"{tool}.{of.id}" if of else tool
        cost = _COSTS[tool] * (1 if of else len(self.design.samples))
        label = f"{tool} {of.name}" if of else tool
        self.jobs.append(Job(tool, label, arguments, outputs, cost, self.folder / RECORDS / f"{name}.json"))
        return output


_OUTPUTS = {"output", "counts", "tracks", "confirmed", "figures", "multiqc", "gsea", "igv"}
_PER_SAMPLE_OUTPUTS = {"counts", "patterns", "model_check", "tracks"}
_SET_HERE = {
    "threads", "progress", "sample", "paired", "context", "reads", "calls", "results", "control", "treatment",
    "reference", "control_names", "treatment_names", "reference_names",
}  # fmt: skip


def _for_sample(value: Any, sample: Sample | None) -> Any:
    if sample and isinstance(value, Path):
        return Path(str(value).replace(SAMPLE_PLACEHOLDER, sample.id))
    return value
