<tool id="infometh_dmr_call" name="infometh dmr-call" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>finds differentially methylated regions</description>
    <macros>
        <import>macros.xml</import>
        <token name="@NOT_GENERATED@">diff null</token>
        <token name="@CONDITIONALS@">method</token>
    </macros>
    <expand macro="topics"/>
    <expand macro="requirements"/>
    <version_command>dmr-call --version</version_command>
    <command detect_errors="exit_code"><![CDATA[
        @NAMES@
        @LINK_COMPARISONS@
        @DMR_CALL_COMMAND@
        $linked('', 'differences')
        $linked('--null', 'null')
    ]]></command>
    <inputs>
        <expand macro="comparisons"/>
        <expand macro="dmr_call_inputs"/>
    </inputs>
    <outputs>
        <expand macro="dmr_call_outputs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <conditional name="comparisons">
                <param name="source" value="table"/>
                <param name="diff" value="diff.parquet" ftype="parquet"/>
            </conditional>
            <param name="genes" value="genes.gff3" ftype="gff3"/>
            <param name="fdr" value="0.1"/>
            <section name="advanced_options">
                <param name="bandwidth" value="1200 2400"/>
            </section>
            <output name="dmrs" ftype="tabular">
                <assert_contents>
                    <has_text_matching expression="chr1.*mean.hyper.*SIM1G"/>
                    <has_text text="[1200,2400]"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Finds differentially methylated regions (DMRs), from single promoters to large blocks: changes of the mean level, of
entropy, or of both. The default method allows for sequencing depth and for the variation between replicates. With one
sample per group that variation cannot be measured, so a DMR may be a difference between two individuals.

**Output**

A row for each DMR.

=========== ======================================================================
Column      Meaning
=========== ======================================================================
q_value     The false discovery rate at which the region is reported
dmml, dnme  Change in mean level and in entropy, treatment minus control
kind        What changed: mean, entropy, both, or the shape of the distribution
direction   hyper for a gain, hypo for a loss
genes       Genes that overlap the region, if an annotation was given
=========== ======================================================================

@TABLE_HELP@

@ISING_CREDIT@
    ]]></help>
    <expand macro="ising_citations"/>
</tool>
