"""Genes for transcripts that name none, as in the BED and genePred files of UCSC."""

import re
from collections import defaultdict

from infometh.formats.genome.annotation_records import Record

# RefSeq, Ensembl, UCSC and FlyBase.
_ACCESSION = re.compile(r"[NX][MR]_\d+|ENS[A-Z]*T\d{11}|uc\d{3}[a-z]{3}\.\d|FBtr\d+")
# TAIR and most plant genomes number the transcripts of a locus: AT1G01010.1, Potri.001G000100.2, Zm00001eb000010_T001.
_NUMBERED = re.compile(r"(.*[A-Za-z]\d{5,})(?:\.\d{1,2}|_T\d+)")
# Chosen. A gene inside another's intron, or one that just runs into the next, overlaps less of the longer of the two.
_LEAST_OVERLAP = 0.5


def joined_isoforms(records: list[Record], all_are_transcripts: bool) -> tuple[list[Record], int]:
    """The records, with one gene for the isoforms of a locus, and how many were joined to an earlier one.

    Rows that may be anything, such as tiles or enhancers, count as transcripts only if they are named like one.
    """
    by_strand = defaultdict(list)
    for row, record in enumerate(records):
        name = record.transcript
        is_transcript = all_are_transcripts or _ACCESSION.match(name) or _NUMBERED.fullmatch(name)
        if name == record.gene_id and is_transcript:
            by_strand[record.contig, record.strand].append(row)
    joined, n_joined = list(records), 0
    for rows in by_strand.values():
        for locus in _loci(records, rows):
            if len({records[row].transcript for row in locus}) > 1:
                first = records[min(locus)]
                gene = _locus_name(first.transcript) or first.gene_id
                n_joined += len(locus) - 1
                for row in locus:
                    joined[row] = records[row]._replace(gene_id=gene, gene_name=gene)
    return joined, n_joined


def _loci(records: list[Record], rows: list[int]) -> list[list[int]]:
    """The rows of one contig and strand, in groups that are linked by being isoforms."""
    loci: list[list[int]] = []
    within_reach: list[list[int]] = []
    for row in sorted(rows, key=lambda row: records[row].start):
        new, own = records[row], [row]
        others: list[list[int]] = []
        for locus in within_reach:
            if any(_are_isoforms(records[other], new) for other in locus):
                own += locus
            else:
                (others if any(records[other].end > new.start for other in locus) else loci).append(locus)
        within_reach = [*others, own]
    return loci + within_reach


def _are_isoforms(one: Record, other: Record) -> bool:
    overlap = min(one.end, other.end) - max(one.start, other.start)
    if overlap <= 0:
        return False
    if all(names := [_locus_name(each.transcript) for each in (one, other)]):
        return names[0] == names[1]
    longer = max(one.end - one.start, other.end - other.start)
    return one.start == other.start or one.end == other.end or overlap >= _LEAST_OVERLAP * longer


def _locus_name(transcript: str) -> str | None:
    """The dot of an accession is followed by its version, not by the number of an isoform."""
    match = None if _ACCESSION.match(transcript) else _NUMBERED.fullmatch(transcript)
    return match[1] if match else None
