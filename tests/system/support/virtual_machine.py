"""Boots one of Debian's own kernels under qemu, with a folder of this machine as its root.

The root is shared read-only, and the guest's changes stay in its memory. It has no network.
"""

import dataclasses
import lzma
import re
import shlex
import shutil
from pathlib import Path

from harness import BUILD, run


@dataclasses.dataclass(frozen=True)
class Machine:
    """As it comes, an x86-64 one that has this machine's files."""

    architecture: str = "amd64"
    flavour: str = "amd64"  # as in linux-image-FLAVOUR
    qemu: tuple = ("qemu-system-x86_64", "-cpu", "max", "-smp", 2)
    console: str = "ttyS0"
    root: Path = Path("/")  # it must hold a static busybox
    shares: tuple = ()  # more folders, as (here, in the guest, whether the guest may write)


TOOLS = (Machine.qemu[0], "busybox", "cpio", "apt-get")
MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
FETCH_SECONDS = 900

INIT = """#!/busybox sh
set -e
/busybox mkdir /bin /host /memory /new
/busybox --install -s /bin
for module in /modules/*; do insmod $module; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t tmpfs memory /memory
mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/upper,workdir=/memory/work root /new
mount -t proc proc /new/proc
mount -t sysfs sys /new/sys
mount -t devtmpfs dev /new/dev
mkdir /new/dev/pts /new/dev/shm
mount -t devpts pts /new/dev/pts
mount -t tmpfs shm /new/dev/shm
ln -s /proc/self/fd /new/dev/fd
ln -s fd/0 /new/dev/stdin; ln -s fd/1 /new/dev/stdout; ln -s fd/2 /new/dev/stderr
{mounts}
ip link set lo up
cp /script /busybox /new/
exec switch_root /new /bin/sh -c 'sh /script; echo "guest ended $?"; /busybox poweroff -f'
"""


def fetch_package(release, machine, folder):
    """With an apt state of its own, which takes no privilege."""
    (folder / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    source = f"deb [signed-by={KEYRING}] http://deb.debian.org/debian {release} main\n"
    (folder / "sources.list").write_text(source)
    (folder / "status").touch()
    places = {
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "none",
        "State::lists": "lists",
        "State::status": "status",
        "Cache": "",
    }
    apt = [f"-oDir::{name}={folder / place}" for name, place in places.items()]
    apt += [f"-oAPT::{name}={machine.architecture}" for name in ("Architecture", "Architectures")]
    run("apt-get", *apt, "--error-on=any", "update", timeout=FETCH_SECONDS)
    depends = run("apt-cache", *apt, "depends", f"linux-image-{machine.flavour}").stdout
    package = re.search(r"Depends: (linux-image-\S+)", depends).group(1)
    run("apt-get", *apt, "download", package, cwd=folder, timeout=FETCH_SECONDS)
    return next(folder.glob("*.deb"))


def kernel_of(release, machine=Machine()):
    """A folder with the release's kernel and its modules. It is fetched once."""
    folder = BUILD / "machines" / f"linux-{release}-{machine.flavour}"
    if not folder.exists():
        scratch = folder.with_suffix(".part")
        package = fetch_package(release, machine, scratch)
        run("dpkg-deb", "-x", package, scratch / "files", timeout=FETCH_SECONDS)
        (scratch / "files").rename(folder)
        shutil.rmtree(scratch)
    return folder


def modules_in_order(kernel):
    """Each one's contents, after those that it depends on. One that is built in has no file."""
    files = {file.name.split(".")[0].replace("-", "_"): file for file in kernel.rglob("*.ko*")}
    found = {}

    def add(name):
        if name in files and name not in found:
            data = files[name].read_bytes()
            data = lzma.decompress(data) if files[name].suffix == ".xz" else data
            for needed in re.search(rb"\0depends=([^\0]*)", data).group(1).decode().split(","):
                add(needed.replace("-", "_"))
            found[name] = data

    for name in MODULES:
        add(name)
    return found.values()


def mount_command(index, place, is_writable):
    options = "trans=virtio,msize=512000," + ("cache=none" if is_writable else "ro,cache=loose")
    place = shlex.quote(f"/new{place}")
    return f"mkdir -p {place}; mount -t 9p -o {options} share{index} {place}"


def share_option(tag, folder, is_writable):
    access = "" if is_writable else ",readonly=on"
    return f"local,path={folder},mount_tag={tag},security_model=none,multidevs=remap{access}"


def make_initramfs(kernel, machine, script, folder):
    root = folder / "initramfs"
    (root / "modules").mkdir(parents=True)
    for index, data in enumerate(modules_in_order(kernel)):
        (root / "modules" / f"{index:02}.ko").write_bytes(data)
    shutil.copy(shutil.which("busybox", path=f"{machine.root}/bin"), root)
    (root / "script").write_text(script)
    mounts = (mount_command(index, *share[1:]) for index, share in enumerate(machine.shares))
    (root / "init").write_text(INIT.format(mounts="\n".join(mounts)))
    (root / "init").chmod(0o755)
    run("sh", "-c", "find . | cpio --quiet -o -H newc >../initramfs.cpio", cwd=root)
    return folder / "initramfs.cpio"


def boot(release, script, folder, timeout, machine=Machine()):
    """Runs a shell script as the guest's root. Gives its exit status, and all that was printed."""
    kernel = kernel_of(release, machine)
    console = folder / "console"
    shares = [share_option("host", machine.root, False)] + [
        share_option(f"share{index}", here, is_writable)
        for index, (here, _, is_writable) in enumerate(machine.shares)
    ]
    run(
        *(*machine.qemu, "-nodefaults", "-display", "none", "-no-reboot", "-nic", "none"),
        *("-accel", "tcg", "-m", "3G", "-serial", f"file:{console}"),
        *(word for share in shares for word in ("-virtfs", share)),
        *("-kernel", next(kernel.glob("boot/vmlinuz-*"))),
        *("-initrd", make_initramfs(kernel, machine, script, folder)),
        *("-append", f"console={machine.console} quiet panic=-1 mitigations=off"),
        timeout=timeout,
    )
    printed = console.read_text(errors="replace")
    ended = re.search(r"^guest ended (\d+)", printed, re.M)
    assert ended, printed
    return int(ended.group(1)), printed
