#!/bin/bash
# Analyses the captures below DIR as a Slurm job array, and merges the results in a job that waits for it.
#
#   npuanalyse.sbatch DIR [npuanalyse options]          submits both, and prints the id of the merge
#   sbatch npuanalyse.sbatch DIR [npuanalyse options]   the same from inside a job
#
#   NPUANALYSE_SHARDS   tasks of the array (default: one for each 8 captures, at most 256). Each takes several
#                       captures, and the number is held below MaxArraySize, so any number of ranks will do.
#   NPUANALYSE_SBATCH   options for both submissions, such as "--partition=cpu --cpus-per-task=8 --mem=16G"
#   NPUANALYSE_WAIT=1   wait for the merge, and exit with its status
#   NPUANALYSE          the program (default: the one installed with this script, or else the one on PATH)
#
#SBATCH --job-name=npuanalyse
#SBATCH --ntasks=1
set -euo pipefail

CAPTURES_A_SHARD=8
MOST_SHARDS=256

fail() {
    echo "npuanalyse.sbatch: $2" >&2
    exit "$1"
}

# Slurm runs a copy of this script for each task, and for the merge.
case ${1-} in
--as-shard) exec "${@:2}" --shard auto ;;
--as-merge) exec "${@:2}" --merge ;;
esac

[ -d "${1-}" ] || fail 2 "usage: npuanalyse.sbatch DIR [npuanalyse options], where DIR is a folder"
installed=$(dirname "$(readlink -f "$0")")/../../bin/npuanalyse
[ -x "$installed" ] || installed=npuanalyse
program=$(command -v "${NPUANALYSE:-$installed}") || fail 1 "cannot find npuanalyse; put it on PATH, or set NPUANALYSE"
command -v sbatch >/dev/null || fail 1 "cannot find sbatch; run this where Slurm jobs are submitted"
# This refuses options that do not exist before any job waits in the queue.
"$program" "$@" --version >/dev/null

shards=${NPUANALYSE_SHARDS-}
if [ -z "$shards" ]; then
    captures=$({ find -L "$1" -type d \( -name '*_ascend_pt' -o -name 'PROF_*' \) -prune -printf . || true; } | wc -c)
    shards=$(((captures + CAPTURES_A_SHARD - 1) / CAPTURES_A_SHARD))
    shards=$((shards < 1 ? 1 : shards > MOST_SHARDS ? MOST_SHARDS : shards))
fi
[[ $shards =~ ^[1-9][0-9]{0,8}$ ]] || fail 2 "NPUANALYSE_SHARDS takes a number from 1, not \"$shards\""
limit=$(scontrol show config | awk '$1 == "MaxArraySize" { print $3 }')
[ "$limit" != 0 ] || fail 1 "this cluster allows no job arrays; use: srun -n $shards npuanalyse DIR --shard auto"
shards=$((${limit:-shards} < shards ? limit : shards))

read -ra options <<<"${NPUANALYSE_SBATCH-}"
# The limits of a job that submits these two must not pass for theirs.
unset SLURM_CPUS_PER_TASK SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_STEP_ID SLURM_STEP_NUM_TASKS
submit=(sbatch --parsable ${options[@]+"${options[@]}"})
array=$("${submit[@]}" --array="0-$((shards - 1))" "$0" --as-shard "$program" "$@")
echo "npuanalyse.sbatch: job ${array%%;*} has $shards shards; the merge follows" >&2
# After any end, not only success: the merge names the ranks that failed, and keeps the others.
[ "${NPUANALYSE_WAIT-}" != 1 ] || submit+=(--wait)
exec "${submit[@]}" --job-name=npuanalyse-merge --dependency="afterany:${array%%;*}" "$0" --as-merge "$program" "$@"
