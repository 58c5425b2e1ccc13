include:
  file: trixie-minbase.yaml

device:
  layer: rpi5
  hostname: palmgate
  user1: installer  # with no password and no key, until the setup file gives one

image:
  name: palmgate
  root_part_size: 16G  # 10,000 hands, their snapshots and a backup in the making

layer:
  app: palmgate

ssh:
  pubkey_only: y
