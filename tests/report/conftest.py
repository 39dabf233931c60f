from types import SimpleNamespace

import pytest

from infometh import methyl_report
from report.studies import ODD_GENE, everything


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """A report with every option, on results of every kind."""
    folder = tmp_path_factory.mktemp("report")
    results, genes = everything(folder)
    out = folder / "out"
    summary = methyl_report(
        results, out / "report.html", genes=genes, title="<i>A</i> & B", loci=[ODD_GENE, "2:10,001-30,000"], top_loci=3,
        figures=out / "figures", gsea=out / "genes.rnk", igv=out / "igv.xml", genome=folder / "data/genome.fa",
        multiqc=out / "infometh_mqc.json",
    )  # fmt: skip
    return SimpleNamespace(results=results, genes=genes, out=out, summary=summary)
