"""dmr-call: differentially methylated regions."""

from infometh.commands.dmr_call import DmrCall
from infometh.core.arguments import as_list
from infometh.core.columns import n_rows
from infometh.core.details import DmrDetails
from infometh.core.errors import counted
from infometh.core.intervals import Intervals
from infometh.core.outcome import Outcome
from infometh.formats.genome.annotations import read_genes
from infometh.formats.genome.gene_columns import gene_columns
from infometh.formats.outputs import Outputs
from infometh.formats.tables.comparisons import open_differences
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import Table, TableWriter
from infometh.ising.differential.description import DIRECTIONS, KINDS
from infometh.steps.dmr_call.default_method import default_dmrs
from infometh.steps.dmr_call.published_method import published_dmrs


def run(settings: DmrCall) -> Outcome:
    header = Header("dmrs", labels={"kind": list(KINDS), "direction": list(DIRECTIONS)})
    with Outputs(settings.inputs) as outputs, TableWriter(outputs, settings.output, header) as writer:
        data = open_differences(settings.method, as_list(settings.diff), as_list(settings.null))
        settings, source = settings.under("default" if isinstance(data, Table) else "published"), data.header
        annotation = read_genes(settings.genes, source.contigs) if settings.genes else None
        if isinstance(data, Table):
            columns, found = default_dmrs(data, settings, outputs)
        else:
            columns, found = published_dmrs(data, settings, outputs)
            header.labels["comparison"] = [test.name for test in data.tests]
        if annotation:
            columns |= gene_columns(Intervals(columns["chrom"], columns["start"], columns["end"]), annotation)
            found.notes += annotation.notes
            found.warnings += annotation.warnings
        counts = {kind: int((columns["kind"] == code).sum()) for code, kind in enumerate(KINDS)}
        header.samples, header.sheet, header.contigs = source.samples, source.sheet, source.contigs
        header.steps, header.warnings = history("dmr-call", settings.recorded(), [source]), found.warnings
        header.details = {**DmrDetails(method=settings.method, fdr=settings.fdr, counts=counts), **found.facts}
        writer.write(columns)
    facts = {
        "units": data.n_rows if isinstance(data, Table) else len(data.units.start),
        "dmrs": n_rows(columns),
        **({"annotation": annotation.counts} if annotation else {}),
        **source.sheet.sides(),
        **header.details,
    }
    result = counted(n_rows(columns), "DMR") if n_rows(columns) else "No DMR"
    note = f"{result} at a false discovery rate of {settings.fdr:g}, by the {settings.method} method."
    return Outcome(facts, [note, *found.notes], found.warnings + outputs.warnings)
