#!/usr/bin/env bash
# Builds a Trixie guest without palmgate: its disk, kernel and initrd go to the folder $1.
# $2 is a Python that has pip.
set -euo pipefail
out=$1 python=$2 here=$(dirname "$(realpath "$0")")
root=$out/root
rm -rf "$root"
mkdir -p "$out"

system=systemd-sysv,udev,kmod,dbus,linux-image-amd64,openssh-server,systemd-timesyncd,procps
package=$(sed -n 's/^\(Depends\|Recommends\): //p' "$here/../../../systemd/deb/control" |
    tr ',' '\n' | awk '!/picamera2/ {print $1}' | paste -sd,)
testing=python3-pytest,python3-libcamera,libcamera-ipa,v4l-utils,iwd,sudo
picamera=python3-prctl,python3-piexif,python3-av,python3-libarchive-c,python3-tqdm,python3-jsonschema
building=linux-headers-amd64,linux-source-6.12,v4l2loopback-source,make,xz-utils,bzip2

mmdebstrap --variant=apt --architectures=amd64 \
    --include="$system,$package,$testing,$picamera,$building" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
    --essential-hook='echo MODULES=list > "$1/etc/initramfs-tools/conf.d/small"' \
    --essential-hook='printf "%s\n" virtio_pci virtio_blk ext4 > "$1/etc/initramfs-tools/modules"' \
    trixie "$root"
chroot "$root" sh < "$here/build-modules.sh"

# Raspberry Pi OS packages picamera2, and Debian does not. Its preview wants kms, which is unused.
extras=$root/usr/local/lib/python3.13/dist-packages
"$python" -m pip install --quiet --no-deps --no-compile --target "$extras" --python-version 3.13 \
    --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 --only-binary :all: \
    --ignore-requires-python picamera2==0.3.38 simplejpeg videodev2
echo 'class PixelFormats: __getattr__ = staticmethod(str)
PixelFormats = PixelFormats()' > "$extras/kms.py"
mkdir "$extras/pidng"
echo 'Picamera2Camera = PICAM2DNG = None' | tee "$extras"/pidng/{camdefs,core}.py >/dev/null

rm -f "$root"/etc/ssh/ssh_host_* "$root/etc/resolv.conf"
chroot "$root" systemctl disable ssh.service iwd.service
echo door > "$root/etc/hostname"
printf '/dev/vda / ext4 defaults 0 1\n/dev/vdb /boot/firmware vfat defaults 0 0\n' > "$root/etc/fstab"
mkdir "$root/boot/firmware"
cp "$root"/boot/vmlinuz-* "$out/kernel"
cp "$root"/boot/initrd.img-* "$out/initrd"
mke2fs -q -F -t ext4 -d "$root" "$out/disk.new" 5G
rm -rf "$root"
mv "$out/disk.new" "$out/disk"
