"""Boots one of Debian's own kernels under qemu, with this machine's files as its root.

The files are shared read-only, and the guest's changes stay in its memory. It has no network.
"""

import lzma
import re
import shutil

from harness import BUILD, run

QEMU = "qemu-system-x86_64"
TOOLS = (QEMU, "busybox", "cpio", "apt-get")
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
ip link set lo up
cp /script /busybox /new/
exec switch_root /new /bin/sh -c 'sh /script; echo "guest ended $?"; /busybox poweroff -f'
"""


def fetch_package(release, folder):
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
    run("apt-get", *apt, "--error-on=any", "update", timeout=FETCH_SECONDS)
    depends = run("apt-cache", *apt, "depends", "linux-image-amd64").stdout
    package = re.search(r"Depends: (linux-image-\S+)", depends).group(1)
    run("apt-get", *apt, "download", package, cwd=folder, timeout=FETCH_SECONDS)
    return next(folder.glob("*.deb"))


def kernel_of(release):
    """A folder with the release's kernel and its modules. It is fetched once."""
    folder = BUILD / "machines" / f"linux-{release}"
    if not folder.exists():
        scratch = folder.with_suffix(".part")
        run("dpkg-deb", "-x", fetch_package(release, scratch), scratch / "files", timeout=900)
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


def make_initramfs(kernel, script, folder):
    root = folder / "initramfs"
    (root / "modules").mkdir(parents=True)
    for index, data in enumerate(modules_in_order(kernel)):
        (root / "modules" / f"{index:02}.ko").write_bytes(data)
    shutil.copy(shutil.which("busybox"), root)
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    run("sh", "-c", "find . | cpio --quiet -o -H newc >../initramfs.cpio", cwd=root)
    return folder / "initramfs.cpio"


def boot(release, script, folder, timeout):
    """Runs a shell script as the guest's root. Gives its exit status, and all that was printed."""
    kernel = kernel_of(release)
    console = folder / "console"
    share = "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"
    run(
        *(QEMU, "-nodefaults", "-display", "none", "-no-reboot", "-nic", "none"),
        *("-accel", "tcg"),
        *("-cpu", "max", "-smp", 2, "-m", "3G", "-serial", f"file:{console}", "-virtfs", share),
        *("-kernel", next(kernel.glob("boot/vmlinuz-*"))),
        *("-initrd", make_initramfs(kernel, script, folder)),
        *("-append", "console=ttyS0 quiet panic=-1 mitigations=off"),
        timeout=timeout,
    )
    printed = console.read_text(errors="replace")
    ended = re.search(r"^guest ended (\d+)", printed, re.M)
    assert ended, printed
    return int(ended.group(1)), printed
