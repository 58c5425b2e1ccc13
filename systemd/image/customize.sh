#!/bin/sh
# Turns the root file system $1 into a kiosk. It must leave no key, password or setup code.
set -eu
root=$1 boot=$1/boot/firmware

cp palmgate.deb "$root/tmp/palmgate.deb"
chroot "$root" apt-get install --yes --no-install-recommends /tmp/palmgate.deb
rm "$root/tmp/palmgate.deb"

cp "$root/usr/share/palmgate/palmgate-setup.example.toml" "$boot"
for line in camera_auto_detect=1 display_auto_detect=1 dtoverlay=vc4-kms-v3d; do
    grep -qx "$line" "$boot/config.txt" || printf '\n[all]\n%s\n' "$line" >> "$boot/config.txt"
done
chroot "$root" palmgate provision
rm -f "$root"/etc/ssh/ssh_host_*
test -z "$(ls -A "$root/var/lib/palmgate")"
