// The scripts of the job.nf processes. Their `meta` is a job as design.json lists it:
//   id         for the task's tag
//   arguments  the words after the tool's name
//   inputs     the names by which the arguments know the staged files, in their order
//   outputs    the files and folders that it writes; `folders` repeats the folders
//   summary    where --summary goes

def commandOf(tool, job, files) {
    def command = quoted([tool] + job.arguments + ['--summary', job.summary])
    return (links(job.inputs, files) + command).join('\n    ')
}

def stubOf(job) {
    def commands = (job.outputs + job.summary).collect { name ->
        def make = name in job.folders ? 'mkdir -p ' : name.endsWith('.gz') ? 'echo | gzip > ' : 'touch '
        'mkdir -p ' + quoted([folderOf(name)]) + ' && ' + make + quoted([name])
    }
    return commands.join('\n    ')
}

// Commands that give the staged files their names.
def links(names, files) {
    return names.withIndex().collect { name, index ->
        'mkdir -p ' + quoted([folderOf(name)]) + ' && ln -s "$PWD"/' + quoted([files[index], name])
    }
}

def folderOf(name) {
    return (['.'] + name.tokenize('/').init()).join('/')
}

// A list of texts, as words that the shell does not interpret.
def quoted(texts) {
    return texts.collect { text -> "'" + text.toString().replace("'", "'\\''") + "'" }.join(' ')
}
