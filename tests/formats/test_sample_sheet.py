import pytest

from infometh.core.errors import InputError
from infometh.core.samples import Sample, Samples
from infometh.formats.sample_sheet import read_sheet, with_columns

CLEAN = "sample,group,file\nc1,control,a.bam\nc1,control,b.bam\nt 1,treatment,c.bam\n"


def design(tmp_path, text, *labels):
    (tmp_path / "sheet.csv").write_bytes(text.encode())
    return read_sheet(tmp_path / "sheet.csv", *labels)


def test_a_repeated_name_means_lanes(tmp_path):
    found = design(tmp_path, CLEAN)
    assert [(s.name, found.ids[s.name], s.role, list(s.files)) for s in found.samples] == [
        ("c1", "c1", "control", ["a.bam", "b.bam"]),
        ("t 1", "t_1", "treatment", ["c.bam"]),
    ]
    assert found.located(tmp_path)[1].files == (tmp_path / "c.bam",)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\t\t\n"),
        CLEAN.replace(",", " , ").replace("control", "Control"),
        "My study, 2026\n,,\n" + CLEAN.replace("sample,group,file", "Sample ID,GROUP,File") + ",,\n\n",
        CLEAN.split("\n", 1)[1],
        CLEAN.replace("file\n", "file,pair\n"),
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_design(tmp_path, text):
    found, clean = (design(tmp_path, each).samples for each in (text, CLEAN))
    assert [(s.name, s.role, s.files, s.cell("group").lower()) for s in found] == [
        (s.name, s.role, s.files, s.cell("group")) for s in clean
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_number_sign_before_a_number_or_in_quotes_starts_a_name(tmp_path, separator):
    text = 'sample,group,file\n#7,control,a\n# 8,control,b\n#redo\n"#A9",control,c\nwt\xa01,ko,d\n#10,ko,e\n'
    assert design(tmp_path, text.replace(",", separator)).samples.names == ["#7", "#A9", "wt 1", "#10"]


def test_two_spellings_of_an_accent_are_one_group(tmp_path):
    found = design(tmp_path, "sample,group,file\na,t\xe9moin,1\nb,te\u0301moin,2\nc,x,3\n", "t\xe9moin")
    assert found.samples.having("control").names == ["a", "b"]


def test_pairs_line_up_whatever_the_row_order(tmp_path):
    found = design(tmp_path, "sample,group,file,pair\nn1,N,1,a\nn2,N,2,b\nt2,T,3,b\nt1,T,4,a\nx,other,5,\n", "n", "t")
    assert found.samples.is_paired
    assert [s.name for s in found.samples.having("control") + found.samples.having("treatment")] == [
        "n1",
        "n2",
        "t1",
        "t2",
    ]
    assert found.left_out == ["x"]


def test_names_that_clean_to_the_same_text_get_their_own_files(tmp_path):
    found = design(tmp_path, "sample,group,file\na b,control,1\nA/b,control,2\n../$(x),treatment,3\n")
    assert list(found.ids.values()) == ["a_b", "A_b_2", "x"]


@pytest.mark.parametrize(
    ("text", "labels", "cause"),
    [
        (CLEAN + "t2,treatmnet,d.bam\n", (), "gives t2 alone.*Correct it to 'treatment'"),
        ("sample,group,file\na,wt,1\nb,WT,2\n", (), "only one group, 'wt'"),
        ("sample,group,file\na,normal,1\nb,tumour,2\nc,tumor,3\n", ("normal", "tumour"), "Correct it to 'tumour'"),
        (CLEAN, ("wt",), "no group 'wt', only control, treatment.*--control"),
        (CLEAN + "c1,treatment,d.bam\n", (), "second group"),
        (CLEAN + "t2,treatment,./a.bam\n", (), "lines 2 and 5"),
        (CLEAN + "#t2,treatment,d.bam\n", (), "#t2 may be a name, or a row that is commented out"),
        (CLEAN + "t2,treatment\n", (), "line 5, has no file"),
        (CLEAN + "t2,treatment,d,e.bam\n", (), "more cells"),
        ("sample,group,file,pair\na,control,1,p\nb,treatment,2,p\nc,treatment,3,q\n", (), "pair 'q' holds c"),
        ("sample,group,file,pair\na,control,1,p\nb,treatment,2,p\nc,treatment,3\n", (), "no pair for c"),
        ("sample,file\na,1\n", (), "no group column"),
        ("sample,group,file\n", (), "no samples"),
        ("PK\x03\x04", (), "workbook"),
    ],
)
def test_a_faulty_design_is_refused_with_its_cause(tmp_path, text, labels, cause):
    with pytest.raises(InputError, match=cause):
        design(tmp_path, text, *labels)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("samplesheets/nfcore_methylseq.csv", "FASTQ"),
        ("samplesheets/nfcore_methylseq_replicates.csv", "FASTQ"),
        ("samplesheets/epidiverse_no_header.tsv", "no file names"),
        ("counts/rrbs_16_samples/samples.tsv", "no group column, only sample, case, cell, file"),
    ],
)
def test_sheets_of_other_programs_are_refused_with_their_true_cause(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        read_sheet(shared / "real" / name)


def test_a_real_sheet_with_its_own_labels(shared):
    found = read_sheet(shared / "real/counts/human_imr90_vs_h1/samples.csv", "h1", "imr90")
    assert [s.name for s in found.samples.having("control")] == ["h1_r1", "h1_r2"]
    assert all(path.exists() for path in found.located(shared / "real/counts/human_imr90_vs_h1").files)


def test_every_column_is_kept_and_lanes_that_differ_list_their_values(tmp_path):
    text = "sample,group,file,Batch,Age \nc,Control,1,A,30\nc,control,2,B,30\nt,treatment,3,A,NA\n"
    assert [sample.columns for sample in design(tmp_path, text).samples] == [
        {"group": "Control", "batch": "A+B", "age": "30"},
        {"group": "treatment", "batch": "A"},
    ]


def test_columns_are_joined_by_name_from_a_sheet_without_files(tmp_path):
    (tmp_path / "s.tsv").write_text("sample\tsex\nt\tM\nunused\tM\nc\tF\n")
    samples = Samples([Sample("c", "control"), Sample("t", "treatment")])
    assert [sample.columns["sex"] for sample in with_columns(samples, tmp_path / "s.tsv")] == ["F", "M"]
    with pytest.raises(InputError, match="has no row for x"):
        with_columns(Samples([Sample("x", "control")]), tmp_path / "s.tsv")
