"""Result tables that went through a spreadsheet: the same result, or a message that names it."""

import csv
import re

import pytest

import infometh


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    infometh.methyl_sim(folder, organism="plant", genome_size=60_000, write="counts", change_spacing=5000)
    groups = [sorted(folder.glob(f"{group}*.gz")) for group in ("control", "treatment")]
    infometh.hellinger_weibull(*groups, folder / "signal.parquet")
    infometh.dimp_roc(folder / "signal.parquet", folder / "dimps.tsv")
    infometh.dmg_glm(folder / "dimps.tsv", folder / "dmgs.tsv", genes=folder / "genes.gff3")
    return folder


def resaved(source, path, separator="\t", change=lambda rows: rows, encoding="utf-8", change_notes=str):
    lines = source.read_text().splitlines()
    notes = [[change_notes(line)] for line in lines if line.startswith("##")]
    titles, *rows = csv.reader(lines[len(notes) :], delimiter="\t")
    with open(path, "w", newline="", encoding=encoding) as stream:
        padded = (row + [""] * (len(titles) - len(row)) for row in [*notes, titles, *change(rows)])
        csv.writer(stream, delimiter=separator).writerows(padded)
    return path


def in_cells(pattern, replacement):
    return lambda rows: [[re.sub(pattern, replacement, cell) for cell in row] for row in rows]


@pytest.mark.parametrize("separator", "\t;,")
def test_decimal_commas_give_the_same_genes(folder, tmp_path, separator):
    saved = resaved(folder / "dimps.tsv", tmp_path / "saved", separator, in_cells(r"^(-?\d+)\.", r"\1,"))
    infometh.dmg_glm(saved, tmp_path / "dmgs.tsv", genes=folder / "genes.gff3")
    assert infometh.read_table(tmp_path / "dmgs.tsv").equals(infometh.read_table(folder / "dmgs.tsv"))


@pytest.mark.parametrize(
    "damage",
    [
        {"change": in_cells(r"^(\d)(\d\d)\d\d$", r"\1.\2E+04")},
        {"change": in_cells(r"^(\d\d)(\d{3})$", r"\1,\2")},
        {"change": lambda rows: sorted(rows, key=lambda row: row[-1])},
        {"change": lambda rows: rows[:100]},
        {"change_notes": lambda line: line[:200]},
        {"encoding": "utf-16"},
    ],
)
def test_damage_is_put_down_to_the_spreadsheet(folder, tmp_path, refusal, damage):
    saved = resaved(folder / "dimps.tsv", tmp_path / "saved", **damage)
    message = refusal("dmg-glm", saved, "--genes", folder / "genes.gff3", "-o", tmp_path / "dmgs.tsv")
    assert "spreadsheet" in message.replace(str(tmp_path), "")


def test_genes_may_be_sorted_but_not_turned_into_dates(folder, tmp_path):
    saved = infometh.read_table(resaved(folder / "dmgs.tsv", tmp_path / "sorted", change=reversed))
    assert saved.gene.tolist() == infometh.read_table(folder / "dmgs.tsv").gene.tolist()[::-1]
    with pytest.raises(infometh.InputError, match=r"spreadsheet.*dates in place of genes \(2-Sep"):
        infometh.read_table(resaved(folder / "dmgs.tsv", tmp_path / "dates", change=in_cells("SIM1G0002", "2-Sep")))
