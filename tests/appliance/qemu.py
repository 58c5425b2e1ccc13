"""A Trixie guest with the image's packages, user and finishing script, and no way to the host."""

import base64
import json
import shutil
import socket
import subprocess
import time
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np

from appliance import image
from appliance.machines import GUEST, REPOSITORY, amd64_base, package, run

PATIENCE_S = 600  # only ends a test that has hung: emulation is slow, and nothing is timed by it
PEGS = (5, 6, 13, 19, 26)


def _cable(own, other):
    """Returns QEMU's options for it."""
    own.unlink(missing_ok=True)
    ends = f"local.type=unix,local.path={own},remote.type=unix,remote.path={other}"
    address = f"52:54:00:00:00:0{int(own < other)}"
    return f" -netdev dgram,id=cable,{ends} -device virtio-net,netdev=cable,romfile=,mac={address}"


def run_within(root, *command):
    """On a card that has not booted yet."""
    return run("unshare", "--net", "--mount-proc", f"--root={root}", *command)


class Guest:
    def __init__(self, folder, boot_files, deb=None, prepare=lambda root: None):
        """`prepare` gets the card's files before the first boot, and works at full speed."""
        self.folder, self.base = folder, amd64_base()
        self.token, self.process, self.tpm = "", None, None
        self._clock_ahead = timedelta()
        shutil.copy(deb or package("amd64"), folder / "palmgate.deb")
        run("cp", "--sparse=always", self.base / "disk", folder / "disk")
        run("resize2fs", "-f", folder / "disk", "8G")  # room for an upgrade
        for name, size_kb in (("boot", 65536), ("stick", 524288)):
            run("mkfs.vfat", "-C", folder / name, size_kb)
        (root := folder / "root").mkdir()
        run("mount", "-o", "loop", folder / "disk", root)
        try:
            self._follow_recipe(root)
            self.state_as_installed = list((root / "var/lib/palmgate").iterdir())
            self._add_rig(root)
            prepare(root)
            for name, content in boot_files.items():
                (root / "boot/firmware" / name).write_bytes(content)
            for file in list((root / "boot/firmware").iterdir()):
                run("mcopy", "-i", folder / "boot", file, f"::{file.name}")
                file.unlink()
        finally:
            run("umount", root)

    def _follow_recipe(self, root):
        """First what rpi-image-gen's own layers make of the image's configuration."""
        device = image.device()
        user, groups = device["user1"], device["user1groups"]
        (root / "etc/hostname").write_text(f"{device['hostname']}\n")
        run("chroot", root, "useradd", "--create-home", "-s", "/bin/bash", "-G", groups, user)
        if device["user1sudo"] == "nopasswd":
            (root / "etc/sudoers.d/010_rpi-nopasswd").write_text(
                f"{user} ALL=(ALL) NOPASSWD: ALL\n"
            )
        (root / "boot/firmware/config.txt").write_text("[pi4]\n")
        run("unshare", "--net", "sh", image.RECIPE / "customize.sh", root, cwd=self.folder)

    def _add_rig(self, root):
        shutil.copy(package("amd64"), root / "opt/palmgate.deb")
        for part in ("appliance/guest", "hardware"):
            shutil.copytree(REPOSITORY / "tests" / part, root / "opt/tests" / part)
        shutil.copy(GUEST / "rig.service", root / "etc/systemd/system")
        run("chroot", root, "systemctl", "enable", "rig.service")

    def boot(self, with_screen=False, tpm=None, cable=None):
        """`tpm` names a chip, which is made when it is first used. `cable` is the paths of this
        guest's end and the other's, of a network between two."""
        folder = self.folder
        arguments = "root=/dev/vda rw console=ttyS0 quiet mitigations=off norandmaps"
        arguments += " systemd.mask=palmgate-screen.service" * (not with_screen)
        command = f"""qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 3072 -nic none
            -display none -vga std -no-reboot -serial file:{folder}/console.log
            -rtc base={datetime.now(UTC) + self._clock_ahead:%Y-%m-%dT%H:%M:%S}
            -kernel {self.base}/kernel -initrd {self.base}/initrd
            -drive file={folder}/disk,format=raw,if=virtio,cache=unsafe
            -drive file={folder}/boot,format=raw,if=virtio
            -device qemu-xhci -device usb-tablet
            -chardev null,id=rs485 -device usb-serial,chardev=rs485,always-plugged=on
            -drive file={folder}/stick,format=raw,if=none,id=stick -device usb-storage,drive=stick
            -qmp unix:{folder}/qmp,server=on,wait=off -device virtio-serial
            -chardev socket,id=rig,path={folder}/rig,server=on,wait=off
            -device virtserialport,chardev=rig,name=tests"""
        if tpm:
            command += self._start_tpm(folder / tpm)
        if cable:
            command += _cable(*cable)
        self.process = subprocess.Popen([*command.split(), "-append", arguments])
        self._rig, self._qmp = self._connect("rig"), self._connect("qmp")
        self._qmp.readline()
        self.qmp("qmp_capabilities")
        assert json.loads(self._rig.readline()) == "ready"

    def fit_clock_battery(self):
        """The clock goes on from its present time in later boots. QEMU's own starts anew."""
        since_epoch = int(self.sh("cat /sys/class/rtc/rtc0/since_epoch"))
        self._clock_ahead = datetime.fromtimestamp(since_epoch, UTC) - datetime.now(UTC)

    def cut_power(self):
        for process in filter(None, (self.process, self.tpm)):
            process.kill()
            process.wait()

    def ask(self, name, *arguments):
        print(json.dumps([name, arguments]), file=self._rig, flush=True)
        return json.loads(self._rig.readline())

    def qmp(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._qmp, flush=True)
        while "event" in (answer := json.loads(self._qmp.readline())):
            pass
        assert "error" not in answer, answer

    def sh(self, command, status=0):
        code, output = self.ask("run", command)
        assert code == status, output
        return output

    def http(self, method, path, body=None):
        status, answer = self.ask("http", method, path, body, self.token)
        assert status == 200, (path, answer)
        return answer

    def admin(self, method, path, body=None):
        return self.http(method, f"/api/admin/{path}", body)

    def until(self, condition, patience_s=PATIENCE_S):
        """Asking costs the guest time that it needs for its work, so a long wait asks seldom."""
        began_at = time.monotonic()
        while not (value := condition()):
            waited_s = time.monotonic() - began_at
            assert waited_s < patience_s, self.sh("journalctl -n 60 --no-pager")
            time.sleep(min(0.5 + waited_s / 8, 5))
        return value

    def faults(self):
        """None while the daemon does not answer."""
        status, answer = self.ask("http", "GET", "/healthz", None, "")
        return answer["faults"] if status == 200 else None

    def show(self, exhibit):
        """Three takes in each light, since frames that repeat mean a frozen camera."""
        rng = np.random.default_rng(0)

        def take(lit):
            seen = exhibit.seen([lamp == "1" for lamp in lit], 0.999, rng)
            return base64.b64encode(cv2.imencode(".jpg", seen)[1]).decode()

        self.ask("show", {lit: [take(lit) for _ in range(3)] for lit in ("00", "01", "10", "11")})

    def relay(self):
        return [change["on"] for change in self.ask("relay")]

    def screenshot(self):
        self.qmp("screendump", filename=str(self.folder / "screen.ppm"))
        return cv2.imread(str(self.folder / "screen.ppm"))

    def _start_tpm(self, memory):
        """Returns QEMU's options for it."""
        memory.mkdir(exist_ok=True)
        (line := memory / "line").unlink(missing_ok=True)
        options = f"--tpm2 --tpmstate dir={memory} --ctrl type=unixio,path={line}"
        self.tpm = subprocess.Popen(["swtpm", "socket", *options.split()])
        self.until(line.exists)
        return f""" -chardev socket,id=tpm,path={line} -tpmdev emulator,id=tpm,chardev=tpm
            -device tpm-tis,tpmdev=tpm"""

    def _connect(self, name):
        line = socket.socket(socket.AF_UNIX)
        while line.connect_ex(str(self.folder / name)):
            assert self.process.poll() is None, "QEMU did not start"
            time.sleep(0.1)
        line.settimeout(PATIENCE_S)
        return line.makefile("rw")
