"""Slurm's nodes and licences as a cluster: see docs/slurm.md. Nothing outside this package knows of Slurm."""

from scenarios.readers.slurm.cluster import build_cluster
from scenarios.readers.slurm.output import Inventory, Report, looks_like_slurm

__all__ = ["Inventory", "Report", "build_cluster", "looks_like_slurm"]
