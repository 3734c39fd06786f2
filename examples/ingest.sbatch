#!/bin/bash
#SBATCH --job-name=ovq-ingest
#SBATCH --array=0-15
#SBATCH --cpus-per-task=8
#SBATCH --mem=2G
#SBATCH --time=00:30:00
#
# Ingests one folder of reports with a Slurm job array, then merges the parts:
#
#   job=$(sbatch --parsable examples/ingest.sbatch REPORTS LAKE)
#   sbatch --dependency="afterany:$job" --wrap "ovq compact --lake LAKE"
#
# A range of tasks, such as --array=1-8 or --array=0-30:2, divides all reports among its tasks.
# A list, such as --array=3,7, repeats those tasks of the array 0-15. If the first array was 0-63,
# give 64 after LAKE.
set -euo pipefail

count=$SLURM_ARRAY_TASK_COUNT
first=${SLURM_ARRAY_TASK_MIN:-0}
last=${SLURM_ARRAY_TASK_MAX:-$((first + count - 1))}
# Any two tasks have a step, so that alone does not make them a range.
step=$((count > 2 ? ${SLURM_ARRAY_TASK_STEP:-1} : 1))

if ((first + (count - 1) * step == last && (first == 0 || $# < 3))); then
    shard=$(((SLURM_ARRAY_TASK_ID - first) / step))/$count
else
    shard=$SLURM_ARRAY_TASK_ID/${3:-16}
    echo "This array repeats some tasks of an earlier one, and does not read all reports. This task reads shard $shard." >&2
fi

ovq ingest "$1" --lake "$2" --shard "$shard" --jobs "$SLURM_CPUS_PER_TASK"
