#!/bin/bash
#SBATCH --job-name=merge
#SBATCH --time=5
#
# Joins the shards of regression.sbatch. It must depend on them with afterany, not afterok: a shard in which a
# lane fails exits with 1.
exec verilane merge shard*.json --report all.json --coverage all.html
