#!/usr/bin/env bash
# Builds the Raspberry Pi image from the arm64 package. Usage: build.sh rpi4|rpi5
set -euo pipefail
device=$1
cd "$(dirname "$0")/../.."
sources=$PWD/build/image
version=$(sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)

[[ $device =~ ^rpi[45]$ ]] || { echo "DEVICE must be rpi4 or rpi5" >&2; exit 2; }
mkdir -p "$sources"
cp -r systemd/image/{config,layer,customize.sh} "$sources"
cp "dist/palmgate_${version}_arm64.deb" "$sources/palmgate.deb"
sed -i "s/layer: rpi5/layer: $device/" "$sources/config/palmgate.yaml"

if [ "$(uname -m)" != aarch64 ] || ! command -v rpi-image-gen >/dev/null; then
    echo "No image was built: that needs an arm64 Debian host with rpi-image-gen on its PATH." >&2
    echo "Its checked inputs are in build/image." >&2
    exit 1
fi
cd "$sources"
rpi-image-gen metadata --lint layer/palmgate.yaml
rpi-image-gen build -S "$sources" -c palmgate.yaml
find "$sources" -name 'palmgate.img*'
