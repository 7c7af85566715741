"""Slurm's nodes and licences as a cluster: see docs/reference/slurm.md. Nothing outside this package knows of Slurm."""

from scenarios.readers.slurm.cluster import build_cluster
from scenarios.readers.slurm.output import Inventory, looks_like_slurm

__all__ = ["Inventory", "build_cluster", "looks_like_slurm"]
