# METABEGIN
# X-Env-Layer-Name: palmgate
# X-Env-Layer-Version: 1.0.0
# X-Env-Layer-Category: application
# X-Env-Layer-Desc: The palmgate door kiosk, from its Debian package.
# X-Env-Layer-Requires: systemd-net-min,systemd-timesyncd,openssh-server,iwd
# METAEND
---
mmdebstrap:
  packages:
    - cage
    - chromium
    - fonts-dejavu-core
    - libgl1-mesa-dri
    - python3-picamera2
    - seatd
    - v4l-utils
    - xwayland
  customize-hooks:
    - sh customize.sh "$1"
