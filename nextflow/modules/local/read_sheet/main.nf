include { quoted } from '../../infometh/jobs'

// The sheet is read by methyl-run, so that the pipeline accepts and refuses the same sheets. It has no stub: the
// sheet decides which tasks there are.
process READ_SHEET {
    label 'process_single'

    container "${task.ext.registry}/infometh-methyl-run:${task.ext.image_tag}"

    input:
    path sheet, stageAs: 'sheet'
    val options

    output:
    path 'design.json', emit: design

    script:
    """
    methyl-run sheet ${quoted(options)} --stop-after sheet --output unused --summary design.json
    """
}
