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

# An array from 0 without gaps divides all reports among its tasks. Tasks that are submitted again,
# as by --array=3,7, keep their shares of 16, or of the number given after LAKE.
shards=${3:-16}
if ((${SLURM_ARRAY_TASK_MAX:-$SLURM_ARRAY_TASK_ID} < SLURM_ARRAY_TASK_COUNT)); then
    shards=$SLURM_ARRAY_TASK_COUNT
fi

ovq ingest "$1" --lake "$2" --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_PER_TASK"
