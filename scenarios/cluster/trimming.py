"""Cutting a cluster down."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from scenarios.cluster.snapshot import Cluster, Worker
from scenarios.cluster.values import Value


def trim(cluster: Cluster, workers: Collection[str], resources: Collection[str]) -> Cluster:
    def kept(values: Mapping[str, Value]) -> dict[str, Value]:
        return {name: value for name, value in values.items() if name in resources}

    return Cluster(
        [
            each if each.capacity in resources else replace(each, capacity="")
            for each in cluster.definitions
            if each.name in resources
        ],
        [Worker(worker.name, kept(worker.values)) for worker in cluster.workers if worker.name in workers],
        kept(cluster.shared),
    )
