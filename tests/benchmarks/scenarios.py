"""Large scenarios: python -m tests.benchmarks.scenarios"""

import html
import itertools
import re
import tempfile
from functools import partial

from tests.benchmarks.timing import median_ms, timed_command
from tests.support.clusters import large_scenario
from tests.support.site import Site, signed_in

PAGES = {
    "worker list": "workers/",
    "worker list, sorted by mem": "workers/?sort=mem&dir=desc",
    "worker list, sorted, last page": "workers/?sort=mem&page=999",
    "worker list, searched": "workers/?q=rack7",
    "worker list, sorted by share in use": "workers/?sort=mem.share&dir=desc",
    "worker list, filtered by value": "workers/?q=mem.used>20%25",
    "map, shaded by share in use and grouped": "map/?shade=mem.share&group=label0",
    "map, shaded by a load": "map/?shade=load0.value&group=",
    "resource detail, with its spread": "resources/mem/?spread=1",
    "worker detail": "workers/node00500/",
    "resource detail": "resources/mem/",
}


def slurm_nodes(count):
    return "".join(
        f"NodeName=node{n:05} Arch=x86_64 CoresPerSocket=32\n   CPUAlloc={n % 64} CPUTot=64 CPULoad={n % 640 / 10}\n"
        f"   AvailableFeatures=avx2,ib,rack{n % 20}\n   ActiveFeatures=avx2,ib,rack{n % 20}\n"
        f"   Gres=gpu:a100:4(S:0-1)\n"
        f"   OS=Linux 6.1.0 #1 SMP\n   RealMemory=515000 AllocMem={n * 37 % 515000} FreeMem={n * 41 % 515000}\n"
        f"   State=MIXED TmpDisk=900000\n   Partitions=main,long\n   AllocTRES=cpu={n % 64},gres/gpu={n % 5}\n\n"
        for n in range(count)
    )


def imported(site, label, text, *options):
    (file := site.folder / "input").write_text(text)
    print("{}: import {:.1f} s, {:.0f} MB".format(label, *timed_command(site, "import_scenario", file, *options)))


def save_one_value(client):
    path = "scenarios/slurm/edit/worker/?name=node05000"
    page = client.get(path).text
    data = dict(re.findall(r'<input type="text" name="([^"]+)" value="([^"]*)"', html.unescape(page)))
    data |= dict.fromkeys(["value-avx2", "value-ib", "value-rack0"], "true")
    versions = itertools.count(1)

    def save():
        seen = next(versions)
        return client.post(path, data=data | {"seen": seen, "value-load": seen + 0.5})

    return median_ms(save)


def main():
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site:
        site.account()
        for workers in (1_000, 10_000):
            imported(site, f"{workers:,} workers", large_scenario(f"s{workers}", workers))
        print("show at 10,000: {:.1f} s, {:.0f} MB".format(*timed_command(site, "show", "s10000", "info worker all")))
        imported(site, "10,000 Slurm nodes", slurm_nodes(10_000), "--slug", "slurm")
        client = signed_in(site.serve())
        for label, path in PAGES.items():
            small, large = (median_ms(partial(client.get, f"scenarios/s{size}/{path}")) for size in (1000, 10000))
            print(f"{label}: {small:.0f} ms at 1,000, {large:.0f} ms at 10,000")
        print(f"saving one value among 10,000 Slurm nodes: {save_one_value(client):.0f} ms")


if __name__ == "__main__":
    main()
