"""Small simulated studies, taken through the tools."""

from infometh import (
    call_methylation,
    dimp_profile,
    dimp_roc,
    dmg_glm,
    dmr_call,
    gene_rank,
    gu_stats,
    hellinger_weibull,
    ising_fit,
    jsd_diff,
    methyl_sim,
    net_enrich,
    site_test,
)

CONTROLS = [f"control{i}" for i in (1, 2, 3)]
TREATMENTS = [f"treatment{i}" for i in (1, 2, 3)]
MARKUP = "<img src=x onerror=alert(1)></script>"
DOLLARS = r"_$\frac{a}$ & 名"
ODD_GENE = "<b>$x^$</b>"
SMALL = {"genome_size": 600_000, "change_widths": [1000, 8000], "change_spacing": 20_000}


def ising_branch(folder, calls, controls=CONTROLS, treatments=TREATMENTS, genes=None, method="default"):
    """From {sample: calls table} to DMRs."""
    models = {name: folder / f"{name}.model.parquet" for name in calls}
    for name, model in models.items():
        ising_fit([calls[name]], model, method=method)
    diff = folder / "diff.parquet"
    jsd_diff([models[name] for name in treatments], [models[name] for name in controls], diff, method=method)
    dmr_call(diff, folder / "dmrs.tsv", genes=genes, method=method)
    if genes:
        gene_rank(diff, folder / "genes.tsv", genes=genes, method=method)
    return models


def from_calls(folder, controls=CONTROLS, treatments=TREATMENTS, method="default", **settings):
    data, results = folder / "data", folder / "results"
    methyl_sim(data, write=["calls"], **SMALL | settings)
    calls = {name: data / f"{name}.calls.parquet" for name in controls + treatments}
    ising_branch(results, calls, controls, treatments, data / "genes.gtf", method)
    return results


def everything(folder):
    """Results of every kind, in which two samples and a gene have awkward names."""
    data, results = folder / "data", folder / "results"
    methyl_sim(data, **SMALL)
    genes = data / "genes.gtf"
    genes.write_text(genes.read_text().replace("SIM1G0002", ODD_GENE))
    names = {name: name for name in CONTROLS + TREATMENTS} | {"control1": MARKUP, "treatment1": DOLLARS}
    calls = {name: results / f"{name}.calls.parquet" for name in names}
    for name, path in calls.items():
        call_methylation(data / f"{name}.bam", path, genome=data / "genome.fa", sample=names[name])
    for name, model in ising_branch(results, calls, genes=genes).items():
        gu_stats(model, results / f"{name}.gu.tsv", tracks=results / "tracks", track_format="both")
    groups = [[data / f"{name}.CX_report.txt.gz" for name in group] for group in (CONTROLS, TREATMENTS)]
    naming = {"control_names": [names[n] for n in CONTROLS], "treatment_names": [names[n] for n in TREATMENTS]}
    hellinger_weibull(*groups, results / "signal.parquet", **naming)
    site_test(*groups, results / "sites.parquet", **naming)
    dimp_roc(results / "signal.parquet", results / "dimps.tsv")
    dmg_glm(results / "dimps.tsv", results / "dmgs.tsv", genes=genes)
    dimp_profile(results / "dimps.tsv", results / "density.tsv", features=[genes])
    net_enrich(results / "genes.tsv", results / "sets.tsv", network=data / "network.tsv", sets=data / "sets.gmt")
    return results, genes
