#!/bin/sh
# Runs in a root that has a compiler and the guest's kernel. Debian's kernel lacks these three test devices.
set -eu
release=$(ls /lib/modules)
cd /usr/src
tar -xf linux-source-6.12.tar.xz --strip-components=1 --wildcards '*/kernel/irq/irq_sim.c' \
    '*/drivers/gpio/gpio-sim.c' '*/drivers/gpio/*.h' '*/drivers/media/test-drivers/vimc'
tar -xf v4l2loopback.tar.bz2

# irq_to_desc is not exported to modules.
sed 's/handle_simple_irq(irq_to_desc(irqnum))/generic_handle_irq(irqnum)/' kernel/irq/irq_sim.c \
    > drivers/gpio/irq_sim.c
printf '#include <linux/module.h>\nMODULE_LICENSE("GPL");\n' >> drivers/gpio/irq_sim.c
echo 'obj-m := irq_sim.o gpio-sim.o' > drivers/gpio/Makefile

mkdir -p "/lib/modules/$release/extra"
for folder in drivers/gpio drivers/media/test-drivers/vimc modules/v4l2loopback; do
    make -s -j2 -C "/lib/modules/$release/build" M="$PWD/$folder" CONFIG_VIDEO_VIMC=m modules
    cp "$folder"/*.ko "/lib/modules/$release/extra"
done
