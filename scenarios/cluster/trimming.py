"""Cutting a cluster down."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from scenarios.cluster.snapshot import Cluster, Worker
from scenarios.cluster.values import Value


def trim(cluster: Cluster, workers: Collection[str], resources: Collection[str]) -> Cluster:
    def kept(values: Mapping[str, Value]) -> dict[str, Value]:
        return {name: value for name, value in values.items() if name in resources}

    definitions = []
    for definition in cluster.definitions:
        if definition.name not in resources:
            continue
        if definition.capacity not in resources:
            definition = replace(definition, capacity="")  # It must not name what is cut away.
        definitions.append(definition)
    kept_workers = [Worker(worker.name, kept(worker.values)) for worker in cluster.workers if worker.name in workers]
    return Cluster(definitions, kept_workers, kept(cluster.shared))
