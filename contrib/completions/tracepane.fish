# Completion of tracepane in fish. The program itself knows the candidates.

function __tracepane_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines (command $words[1] complete -- $words[2..] "$typed" 2>/dev/null)
    string join \n -- $lines[2..]
    switch "$lines[1]"
        case files
            # A command without completions of its own gets fish's file names.
            complete -C "__tracepane_files $typed"
        case programs
            complete -C "$typed"
    end
end

complete -c tracepane -f -a '(__tracepane_complete)'
