# shellcheck shell=bash
# Completion for krait and krait-mpi. It reads the command's help, and so knows the flags of any version.
_krait() {
  local program=${1/#\~/$HOME} word=$2 before=$3 help words='' values
  program=${program%-mpi} # which has the same flags, and starts no MPI
  if ((COMP_CWORD == 1)) && [[ $1 == *-mpi ]]; then
    words='solve eigs --help --version'
  elif ((COMP_CWORD == 1)); then
    words="$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
  else
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    values=$(awk -v flag="$before" '$1 == flag && $2 ~ /\|/ && /^  -/ { print $2 }' <<<"$help")
    if [[ $word == -* ]]; then
      words="$(awk '/^  -/ { print $1 }' <<<"$help") --help"
    elif [[ $values ]]; then
      words=$(grep -oE '\b[a-z][a-z0-9_]*' <<<"$values")
    elif [[ $before == gallery ]]; then
      words=$(awk 'NR == 1 { gsub(/\|/, " ", $4); print $4 }' <<<"$help")
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# Where that offers nothing, the shell offers files.
complete -o default -F _krait krait krait-mpi
