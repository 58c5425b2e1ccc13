#!/usr/bin/env bash
# Builds a Trixie guest without palmgate: its disk, kernel and initrd go to the folder $1.
# $2 is a Python that has pip, and $3 the image's packages. Add none for the tests' sake: it would
# hide that the image lacks it.
set -euo pipefail
out=$1 python=$2 packages=$3 here=$(dirname "$(realpath "$0")")
root=$out/root workshop=$out/workshop
rm -rf "$root" "$workshop"
mkdir -p "$out"

bootstrap() {
    mmdebstrap --variant=apt --architectures=amd64 --include="linux-image-amd64,$2" \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
        --essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
        --essential-hook='echo MODULES=list > "$1/etc/initramfs-tools/conf.d/small"' \
        --essential-hook='printf "%s\n" virtio_pci virtio_blk ext4 > "$1/etc/initramfs-tools/modules"' \
        trixie "$1"
}

install_wheels() {
    "$python" -m pip install --quiet --no-compile --python-version 3.13 --only-binary :all: \
        --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
        --ignore-requires-python --target "$@"
}

# Raspberry Pi OS packages picamera2, and Debian does not, so it is put together from its parts.
picamera=python3-libcamera,libcamera-ipa,python3-prctl,python3-piexif,python3-av
picamera+=,python3-libarchive-c,python3-tqdm,python3-jsonschema
bootstrap "$root" "$packages,$picamera"
extras=$root/usr/local/lib/python3.13/dist-packages
install_wheels "$extras" --no-deps picamera2==0.3.38 simplejpeg videodev2
# It imports these two for its preview and for raw files, which are unused.
echo 'class PixelFormats: __getattr__ = staticmethod(str)
PixelFormats = PixelFormats()' > "$extras/kms.py"
mkdir "$extras/pidng"
echo 'Picamera2Camera = PICAM2DNG = None' | tee "$extras"/pidng/{camdefs,core}.py >/dev/null

# What only the tests need stays off every search path, and the compiler in a root of its own.
install_wheels "$root/opt/pytest" pytest
bootstrap "$workshop" linux-headers-amd64,linux-source-6.12,v4l2loopback-source,make,xz-utils,bzip2
chroot "$workshop" sh < "$here/build-modules.sh"
release=$(ls "$root/lib/modules")
cp -r "$workshop/lib/modules/$release/extra" "$root/lib/modules/$release"
chroot "$root" depmod "$release"

rm -f "$root/etc/resolv.conf"
chroot "$root" systemctl disable ssh.service iwd.service
printf '/dev/vda / ext4 defaults 0 1\n/dev/vdb /boot/firmware vfat defaults 0 0\n' > "$root/etc/fstab"
mkdir "$root/boot/firmware"
cp "$root"/boot/vmlinuz-* "$out/kernel"
cp "$root"/boot/initrd.img-* "$out/initrd"
mke2fs -q -F -t ext4 -d "$root" "$out/disk.new" 5G
rm -rf "$root" "$workshop"
mv "$out/disk.new" "$out/disk"
