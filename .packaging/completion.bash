# Bash completion for npuanalyse and npucollect. It reads the program's --help, so it always fits the release.

# The left column of each option in the help on stdin, such as "-o, --output DIR".
_npuprof_forms() {
    sed -n 's/^  \(-\([^ ]\| [^ ]\)*\).*/\1/p'
}

_npuprof() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 verbs= help forms choices i
    COMPREPLY=()
    if [[ ${program##*/} == npucollect ]]; then
        for ((i = 1; i < COMP_CWORD; i++)); do
            [[ ${COMP_WORDS[i]} == -- ]] || continue
            declare -F _command_offset >/dev/null && _command_offset $((i + 1))
            return 0
        done
    fi

    help=$("$program" --help 2>/dev/null)
    [[ ${program##*/} == npucollect ]] || verbs=$(sed -n 's/^  npuanalyse \([a-z][a-z-]*\) .*/\1/p' <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]:-DIR}" <<<"$verbs"; then
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    fi
    forms=$(_npuprof_forms <<<"$help")

    # Bash splits --a=b into three words.
    [[ $word == = ]] && word=
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $word == -* ]]; then
        choices=$(tr ' ,' '\n\n' <<<"$forms" | grep '^-')
    elif [[ $previous == --only ]]; then
        choices=$(sed -n '/^  --only /,/^ \{0,2\}\([^ ]\|$\)/s/^   \+\([a-z0-9_ ]*\)$/\1/p' <<<"$help")
        mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*,}"}" -W "$choices" -- "${word##*,}")
        return 0
    elif [[ $previous =~ ^--[a-z_-]+$ ]]; then
        choices=$(sed -n "s/.*$previous \([a-z0-9]*|[a-z0-9|]*\)$/\1/p" <<<"$forms" | tr '|' ' ')
    elif ((COMP_CWORD == 1)) && [[ $verbs ]]; then
        compopt -o plusdirs 2>/dev/null
        choices=$verbs
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _npuprof npuanalyse npucollect
