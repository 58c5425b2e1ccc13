"""Wi-Fi and SSH for the installer, on the system whose root folder is given."""

import shutil
import subprocess
from pathlib import Path

LOGIN = "installer"
_SSHD = f"""PasswordAuthentication no
KbdInteractiveAuthentication no
PermitRootLogin no
Match User {LOGIN}
    AuthorizedKeysFile /etc/ssh/palmgate_keys
"""


def join_wifi(root: Path, name: str, password: str, country: str) -> None:
    """For iwd, as on the image. See iwd.network(5) for the file's name and escapes."""
    is_plain = name.isascii() and all(letter.isalnum() or letter in " _-" for letter in name)
    file = f"{name if is_plain else '=' + name.encode().hex()}.psk"
    escaped = password.replace("\\", "\\\\").replace(" ", "\\s")
    _write(root / "var/lib/iwd" / file, f"[Security]\nPassphrase={escaped}\n", 0o600)
    regulatory = root / "etc/modprobe.d/cfg80211_regdomain.conf"
    _write(regulatory, f"options cfg80211 ieee80211_regdom={country}\n", 0o644)


def allow_ssh(root: Path, public_key: str) -> None:
    """That key, and no password, signs in as a user who may use sudo."""
    _write(root / "etc/ssh/palmgate_keys", f"{public_key}\n", 0o644)
    _write(root / "etc/ssh/sshd_config.d/00-palmgate.conf", _SSHD, 0o644)
    _write(root / "etc/sudoers.d/palmgate", f"{LOGIN} ALL=(ALL) NOPASSWD: ALL\n", 0o440)


def start_ssh() -> None:
    if subprocess.run(["id", LOGIN], capture_output=True).returncode:
        _run("useradd", "--create-home", "--shell", "/bin/bash", LOGIN)
    _run("ssh-keygen", "-A")
    _run("systemctl", "enable", "--no-reload", "ssh.service")
    _run("systemctl", "restart", "--no-block", "ssh.service")


def is_installed(program: str) -> bool:
    return shutil.which(program, path="/usr/sbin:/usr/bin:/usr/libexec") is not None


def _write(file: Path, text: str, mode: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(mode)
    file.chmod(mode)
    file.write_text(text)


def _run(*command: str) -> None:
    subprocess.run(command, check=True, capture_output=True)
