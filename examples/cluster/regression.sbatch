#!/bin/bash
#SBATCH --job-name=regression
#SBATCH --array=0-7
#SBATCH --cpus-per-task=8
#SBATCH --time=10
#
# One shard of a random regression. From a folder that all nodes share:
#
#   verilane compile fifo.sv fifo_bench.sv -o design.vlane
#   job=$(sbatch --parsable regression.sbatch)
#   sbatch --dependency=afterany:$job merge.sbatch
#
# If merge names shards to rerun: sbatch --array=2,5 regression.sbatch. Stating the count, as auto/8 does, keeps
# those tasks' shards the same. Add --gres=gpu:1 for a GPU.
exec verilane run design.vlane --reset rst --random --lanes "${LANES:-100000000}" --cycles 40 \
  --shard auto/8 --report 'shard{shard}.json' --coverage 'shard{shard}.dat'
