# Bash completion for ermine. The words come from the program, so they cannot go stale.

# Prints what may follow the given script or command and its first word.
_ermine_words() {
    local program=$1 script=$2 first=$3
    if [[ -z $script ]]; then
        "$program" --list | cut -d' ' -f1
        echo help lessons
    elif [[ $script == help ]]; then
        "$program" -e 'for _, f in ipairs(require("ermine.help.catalog").functions()) do print(f.name:match "^em%.(.*)" or "") end'
    elif [[ $script == lessons && -z $first ]]; then
        "$program" lessons | sed -n 's/^  \([a-z_]\+\) .*/\1/p'
    # Asking for a script's parameters runs it, so only bundled ones are asked.
    elif [[ $script == lessons && $first != *[./]* ]] || "$program" --list | cut -d' ' -f1 | grep -qxF -- "$script"; then
        "$program" "$script" ${first:+"$first"} --help | sed -n 's/^  \([A-Za-z0-9_]*=\).*/\1/p'
    fi
}

_ermine() {
    local program=$1 word=$2 before=$3 script='' first='' words i
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        -e | --seed | --jobs | --out | --journal) [[ ${COMP_WORDS[++i]} == = ]] && ((i++)) ;;
        -*) ;;
        *) if [[ -z $script ]]; then script=${COMP_WORDS[i]}; elif [[ $script == lessons && -z $first ]]; then first=${COMP_WORDS[i]}; fi ;;
        esac
    done
    COMPREPLY=()
    case $before in
    -e | --seed | --jobs) compopt +o default 2>/dev/null; return ;;
    --out | --journal | =) return ;;
    esac
    if [[ $word == -* ]]; then
        words=$("$program" --help | sed -n 's/^  \(-[-a-z]*\).*/\1/p')
    else
        words=$(_ermine_words "$program" "$script" "$first" 2>/dev/null)
        [[ -n $script ]] || mapfile -t COMPREPLY < <(compgen -o plusdirs -f -X '!*.lua' -- "$word")
    fi
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -W "$words" -- "$word")
    if [[ ${COMPREPLY[0]} == *= ]]; then compopt -o nospace; else compopt -o filenames; fi 2>/dev/null
}

complete -o default -F _ermine ermine
