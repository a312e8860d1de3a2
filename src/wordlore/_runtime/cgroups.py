"""The limits that Linux control groups put on a container or a batch job."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

CGROUP_ROOT, MEMBERSHIP_FILE = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def iter_cgroups(controller: str, root: Path, membership_file: Path) -> Iterator[tuple[Path, int]]:
    """Yield the directory and the cgroup version of this process's group for `controller`, and of its ancestors."""
    for line in membership_file.read_text().splitlines() if membership_file.exists() else []:
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            for path in (group, *group.parents):
                yield (root / controller / path, 1) if controllers else (root / path, 2)


@cache
def read_cpu_quota(root: Path = CGROUP_ROOT, membership_file: Path = MEMBERSHIP_FILE) -> int | None:
    """Return the lowest CPU quota of this process's groups in cores, rounded up, or None if there is none."""
    quotas = []
    for directory, version in iter_cgroups("cpu", root, membership_file):
        names = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        # A group that isn't visible from here, or whose quota reads "max" or -1, limits nothing.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((directory / name).read_text() for name in names).split())
            if quota > 0 and period > 0:
                quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)
