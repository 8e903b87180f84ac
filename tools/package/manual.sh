#!/usr/bin/env bash
# manual.sh KRAIT NAME: prints the man page of krait or krait-mpi, which is made from krait's help.
set -euo pipefail
krait=$1 name=$2

escape() {
  sed -e 's/\\/\\e/g; s/-/\\-/g; s/\^/\\(ha/g; s/^[.'\'']/\\\&&/'
}

# A flag becomes a tagged paragraph, and any other indented line stays as it is.
typeset_help() {
  escape | awk '
    function breakable(words) { gsub(/\|/, "|\\:", words); return words }
    NR == 1 { sub(/^usage: /, ""); print ".B " breakable($0); next }
    /^$/ { print ".PP"; next }
    /^  \\-/ {
      flag = $1
      value = /^  [^ ]+ [^ ]/ ? $2 : ""
      sub(value == "" ? "^ +[^ ]+ *" : "^ +[^ ]+ [^ ]+ *", "")
      print ".TP\n\\fB" flag "\\fR " breakable(value)
      if ($0 != "") print
      next
    }
    /^          / { sub(/^ +/, ""); print; next }
    /^ / { print ".EX\n" $0 "\n.EE"; next }
    { print }'
}

page=${name//-/\\-}
commands=$("$krait" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') launcher='' other='krait\-mpi'
[[ $name == krait ]] || commands='solve eigs' launcher='mpirun \-n RANKS ' other=krait

cat <<END
.TH ${page^^} 1 "" "$("$krait" --version)"
.nh
.ad l
.SH NAME
$page \\- solve large linear systems, and check the answers
.SH SYNOPSIS
.B $launcher$page
.I COMMAND
.RI [ ARGUMENTS ]
.SH DESCRIPTION
Krait solves A x = b from matrix files, on CPUs and NVIDIA GPUs.
With no flags it chooses the method and the preconditioner.
Results go to standard output, and progress and errors to standard error.
END
[[ $name == krait ]] || cat <<'END'
.PP
Each rank holds a share of the rows.
If the file's order would make the ranks exchange much, a solve divides the rows by the matrix's graph.
Results and messages keep the file's order.
Only the first rank opens files.
.PP
To stop a solve and keep x, send SIGTERM to any one rank.
END
for command in $commands; do
  echo ".SH ${command^^}"
  "$krait" "$command" --help | sed "1s/krait/$name/" | typeset_help
done
cat <<END
.SH ENVIRONMENT
.TP
.B OMP_NUM_THREADS
The default number of CPU threads.
.TP
.B KRAIT_PLUGIN_PATH
The CUDA plug-in or its folder, if it is not in ../lib.
.TP
.B KRAIT_MPI_CUDA_AWARE
For krait\\-mpi: 1 if MPI takes a GPU's memory, and 0 if not.
.SH SEE ALSO
.BR $other (1),
and the manual in share/doc/krait, beside this page's share/man.
END
