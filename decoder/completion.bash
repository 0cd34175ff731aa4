# Bash completion for prof and profd. Commands and options are read from their --help.

_prof_offer_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_prof_offer_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

# The long options that open a line of a help text, alone or in a list.
_prof_options() {
    "$@" --help 2>/dev/null | grep -oE '^ +(-[[:alnum:]], )?--[a-z-]+(, --[a-z-]+)*' |
        grep -oE -e '--[a-z-]+'
    echo --help
}

# Offers the values of an option, or fails if they are paths or it has none.
_prof_offer_values() {
    case $1 in
    --by)
        local kinds='function line file module thread process service host label'
        [[ ${COMP_WORDS[1]} == report ]] && kinds+=' time'
        _prof_offer_words "$kinds" "$2"
        ;;
    --color) _prof_offer_words 'auto always never' "$2" ;;
    -f | --format) _prof_offer_words 'html svg folded pprof speedscope callgrind prof' "$2" ;;
    --metric) _prof_offer_words 'time alloc live peak lock holder jit gc exception' "$2" ;;
    --sampler) _prof_offer_words 'auto inside outside' "$2" ;;
    -p | --pid) _prof_offer_words "$(cd /proc && echo [0-9]*)" "$2" ;;
    --sort) _prof_offer_words 'self total' "$2" ;;
    --group) mapfile -t COMPREPLY < <(compgen -g -- "$2") ;;
    --source-dir | --store | --symbols) _prof_offer_paths -d "$2" ;;
    *) return 1 ;;
    esac
}

# Completes an argument of the command that is given. Bash splits --option=value into three words.
_prof_complete_argument() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    [[ $word == = ]] && word=
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    _prof_offer_values "$option" "$word" && return
    if [[ $word == -* ]]; then
        _prof_offer_words "$(_prof_options "$@")" "$word"
    elif [[ ${2-} == control && $option != --socket ]]; then
        [[ $option =~ ^(--service|pause|resume|frequency)$ ]] ||
            _prof_offer_words 'pause resume frequency' "$word"
    else
        _prof_offer_paths -f "$word"
    fi
}

# Completes the command that `prof record` is to run, or fails if the cursor is before it.
_prof_complete_recorded() {
    local at
    for ((at = 2; at < COMP_CWORD; at++)); do
        case ${COMP_WORDS[at]} in
        -o | --output | -F | --frequency | -p | --pid | --duration | --delay | --sampler | =)
            [[ ${COMP_WORDS[at + 1]} == = ]] || ((at++))
            ;;
        --) ((at++)) && break ;;
        -*) ;;
        *) break ;;
        esac
    done
    [[ $at -le $COMP_CWORD && ${COMP_WORDS[at]} != [-=]* ]] || return
    if declare -F _command_offset >/dev/null; then
        _command_offset "$at"
    elif ((at == COMP_CWORD)); then
        _prof_offer_paths -c "${COMP_WORDS[at]}"
    else
        _prof_offer_paths -f "${COMP_WORDS[COMP_CWORD]}"
    fi
}

_prof() {
    if ((COMP_CWORD == 1)); then
        _prof_offer_words "$("$1" --help 2>/dev/null | grep -oE '^  [a-z]+') --help --version" "$2"
    elif [[ ${COMP_WORDS[1]} != record ]] || ! _prof_complete_recorded; then
        _prof_complete_argument "$1" "${COMP_WORDS[1]}"
    fi
}

_profd() {
    _prof_complete_argument "$1"
}

complete -F _prof prof
complete -F _profd profd
