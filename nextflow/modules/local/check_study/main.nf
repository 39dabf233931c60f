include { links ; quoted } from '../../infometh/jobs'

// Checks all files before any long work, and plans the jobs. It has no stub: the plan decides which tasks there are.
process CHECK_STUDY {
    label 'process_low'

    container "${task.ext.registry}/infometh-methyl-run:${task.ext.image_tag}"

    input:
    tuple val(arguments), val(names), path(files, stageAs: '.staged/file?/*', arity: '1..*')

    output:
    path 'plan.json', emit: plan

    script:
    def args = task.ext.args ?: ''
    """
    ${links(names, files).join('\n    ')}
    methyl-run ${quoted(arguments)} --stop-after checks --output . --summary plan.json ${args}
    """
}
