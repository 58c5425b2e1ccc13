"""gpio-sim drops a dead process's pins. The Raspberry Pi's own pin driver need not."""

import re
import shutil
import subprocess
import threading

import pytest

from appliance.machines import GUEST, arm64_root, run

pytestmark = pytest.mark.appliance
LIBRARIES = "usr/lib/palmgate/lib/python3.13/site-packages"
NEEDED = (
    *(
        "usr/bin/busybox",
        "usr/bin/python3.13",
        "usr/lib/python3.13",
        "usr/lib/ld-linux-aarch64.so.1",
    ),
    *(
        f"usr/lib/aarch64-linux-gnu/{name}*"
        for name in ("ld-", "libc.", "libm.", "libz.", "libexpat")
    ),
    *("usr/lib/palmgate/bin", "usr/lib/palmgate/pyvenv.cfg"),
    *(f"{LIBRARIES}/{name}*" for name in ("palmgate", "gpiozero", "colorzero", "lgpio", "_lgpio")),
)
INIT = """#!/usr/bin/busybox sh
/usr/bin/busybox mkdir -p /proc /sys /dev /tmp
for each in proc:/proc sysfs:/sys devtmpfs:/dev debugfs:/sys/kernel/debug; do
    /usr/bin/busybox mount -t "${each%:*}" none "${each#*:}"
done
/usr/lib/palmgate/bin/python /stuck_relay.py > /dev/kmsg 2>&1
echo "<2>RELAY end" > /dev/kmsg
"""


@pytest.fixture(scope="module")
def pi(tmp_path_factory):
    root, folder = arm64_root(), tmp_path_factory.mktemp("pi")
    (small := folder / "small").mkdir()
    files = [file.relative_to(root) for pattern in NEEDED for file in root.glob(pattern)]
    run("cp", "-a", "--parents", *files, small, cwd=root)
    (small / "lib").symlink_to("usr/lib")
    shutil.copy(GUEST / "stuck_relay.py", small)
    (small / "init").write_text(INIT)
    (small / "init").chmod(0o755)
    run("sh", "-c", "find . | cpio --quiet -o -H newc | gzip -1 > ../initrd", cwd=small)
    (kernel,), (tree,) = (
        root.glob("boot/vmlinuz-*"),
        root.glob("usr/lib/linux-image-*/*/bcm2837-rpi-3-b.dtb"),
    )
    return ["-kernel", kernel, "-dtb", tree, "-initrd", folder / "initrd"]


def observe(pi, persist):
    arguments = "earlycon=pl011,0x3f201000 keep_bootcon printk.devkmsg=on "
    arguments += f"pinctrl_bcm2835.persist_gpio_outputs={persist}"
    command = ["qemu-system-aarch64", "-M", "raspi3b", "-nographic", "-nic", "none", *pi]
    with subprocess.Popen(
        [*command, "-append", arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as qemu:
        (patience := threading.Timer(600, qemu.kill)).start()
        log = ""
        for line in qemu.stdout:
            log += line
            if "RELAY end" in line:
                break
        qemu.kill()
        patience.cancel()
    assert "after ExecStopPost" in log, log[-3000:]
    return dict(re.findall(r"RELAY (.+): (\w+)", log))


@pytest.mark.parametrize("strict_gpiod", [False, True])
def test_only_the_safeguards_drop_the_relay_after_a_kill(pi, strict_gpiod):
    assert observe(pi, persist="n" if strict_gpiod else "y") == {
        "refused": str(not strict_gpiod),
        "before SIGTERM": "on",
        "after SIGTERM": "off",
        "before SIGKILL": "on",
        "after SIGKILL": "off" if strict_gpiod else "on",
        "after ExecStopPost": "off",
    }
