class: GalaxyWorkflow
label: "infometh: reads to DMRs"
doc: >-
  From two collections of aligned reads, with a BAM per sample, to regions that differ in methylation level or entropy,
  ranked genes and a report.
license: MIT
creator:
  - class: Organization
    name: The infometh developers
inputs:
  control:
    type: collection
    collection_type: list
    doc: A BAM for each control sample. Samples are named after the elements.
  treatment:
    type: collection
    collection_type: list
    doc: A BAM for each treatment sample.
  genome:
    type: data
    format: [fasta, fasta.gz]
    doc: The genome that the reads were aligned to.
  genes:
    type: data
    doc: The gene annotation, as GTF, GFF3, BED or refFlat.
  mask:
    type: data
    optional: true
    format: [bed, vcf, vcf_bgzip]
    doc: Variants or regions whose CpGs are to be left out.
  paired:
    type: boolean
    default: false
    doc: Whether the first elements of both collections come from one individual, and so on.
  contexts:
    type: [string]
    default: CG
    restrictOnConnections: true
    doc: The contexts in which to look for DMRs. CG is enough for mammals; for a plant choose all three.
outputs:
  dmrs:
    outputSource: find_dmrs/dmrs
  dmrs_bed:
    outputSource: find_dmrs/bed
  ranked_genes:
    outputSource: rank_genes/ranks
  report:
    outputSource: make_report/report
  control_levels:
    outputSource: describe_control/units
  treatment_levels:
    outputSource: describe_treatment/units
  control_counts:
    outputSource: call_control/counts
  treatment_counts:
    outputSource: call_treatment/counts
  differences:
    outputSource: compare/diff
steps:
  list_cpgs:
    doc: List the CpGs that are not masked.
    tool_id: infometh_cpg_scan
    tool_version: 0.1.0+galaxy0
    state:
      genome_source: {source: history}
    in:
      genome_source|genome: genome
      mask: mask
  call_control:
    doc: Read the methylation of each control sample.
    tool_id: infometh_call_methylation
    tool_version: 0.1.0+galaxy0
    state:
      genome_source: {source: history}
      group: control
      extras: [counts]
    in:
      context: contexts
      reads: control
      genome_source|genome: genome
      cpg_index: list_cpgs/index
  fit_control:
    doc: Model the methylation patterns of each control sample.
    tool_id: infometh_ising_fit
    tool_version: 0.1.0+galaxy0
    in:
      calls: call_control/calls
  describe_control:
    doc: Report level and entropy along the genome of each control sample.
    tool_id: infometh_gu_stats
    tool_version: 0.1.0+galaxy0
    in:
      model: fit_control/model
  call_treatment:
    doc: Read the methylation of each treatment sample.
    tool_id: infometh_call_methylation
    tool_version: 0.1.0+galaxy0
    state:
      genome_source: {source: history}
      group: treatment
      extras: [counts]
    in:
      context: contexts
      reads: treatment
      genome_source|genome: genome
      cpg_index: list_cpgs/index
  fit_treatment:
    doc: Model the methylation patterns of each treatment sample.
    tool_id: infometh_ising_fit
    tool_version: 0.1.0+galaxy0
    in:
      calls: call_treatment/calls
  describe_treatment:
    doc: Report level and entropy along the genome of each treatment sample.
    tool_id: infometh_gu_stats
    tool_version: 0.1.0+galaxy0
    in:
      model: fit_treatment/model
  compare:
    doc: Compare the groups in every window.
    tool_id: infometh_jsd_diff
    tool_version: 0.1.0+galaxy0
    in:
      reference: fit_control/model
      test: fit_treatment/model
      paired: paired
  find_dmrs:
    doc: Find the regions that differ.
    tool_id: infometh_dmr_call
    tool_version: 0.1.0+galaxy0
    state:
      comparisons:
        source: table
        counts:
          - {group: control, files: {$link: call_control/counts}}
          - {group: treatment, files: {$link: call_treatment/counts}}
      extras: [bed]
    in:
      context: contexts
      comparisons|diff: compare/diff
      genes: genes
  rank_genes:
    doc: Rank the genes by the change in their promoters.
    tool_id: infometh_gene_rank
    tool_version: 0.1.0+galaxy0
    state:
      comparisons: {source: table}
    in:
      comparisons|diff: compare/diff
      genes: genes
  make_report:
    doc: Put findings, quality checks and figures on one page.
    tool_id: infometh_methyl_report
    tool_version: 0.1.0+galaxy0
    state:
      results:
        - tables: {$link: fit_control/model}
        - tables: {$link: fit_treatment/model}
        - tables: {$link: describe_control/units}
        - tables: {$link: describe_treatment/units}
        - tables: {$link: compare/diff}
        - tables: {$link: find_dmrs/dmrs}
        - tables: {$link: rank_genes/ranks}
    in:
      genes: genes
