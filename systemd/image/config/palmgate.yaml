include:
  file: trixie-minbase.yaml

device:
  layer: rpi5
  hostname: palmgate
  user1: installer  # with no password and no key, until the setup file gives one
  user1sudo: nopasswd  # the default would purge sudo
  user1groups: adm,video  # for journalctl and v4l2-ctl

image:
  name: palmgate
  root_part_size: 16G  # 10,000 hands, their snapshots and a backup in the making

layer:
  app: palmgate

ssh:
  pubkey_only: y
