# make                       builds ./predict, which answers each line of its input
# make size                  links the example firmware for $(CPU), and shows its size
# make emulate < INPUT       runs predict on an emulated board
CFLAGS ?= -O2
CPU ?= cortex-m0
CROSS ?= arm-none-eabi-

STRICT = -std=c99 -Wall -Wextra -pedantic
MODEL = $(wildcard src/*.c)
HOST = $(wildcard host/*.c)
HEADERS = $(wildcard src/*.h src/hyperbit/*.h host/*.h)
ARM = $(CROSS)gcc $(STRICT) -mcpu=$(CPU) -mthumb -Os -ffunction-sections -fdata-sections \
	-Wl,--gc-sections $(ARMFLAGS)

# The micro:bit's memory is enlarged, since predict brings the C library and Unicode's tables.
BOARD_cortex-m0 = microbit -global nrf51-soc.flash-size=0x400000 -global nrf51-soc.sram-size=0x400000
BOARD_cortex-m4 = mps2-an386

all: predict

predict: $(HOST) $(MODEL) $(HEADERS)
	$(CC) $(STRICT) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(HOST) $(MODEL)

firmware-$(CPU).elf: examples/firmware.c $(MODEL) $(HEADERS)
	$(ARM) -ffreestanding -nostdlib -Wl,--entry=main -o $@ examples/firmware.c $(MODEL) -lgcc

predict-$(CPU).elf: board/startup.c board/board.ld $(HOST) $(MODEL) $(HEADERS)
	@$(ARM) --specs=rdimon.specs -nostartfiles -T board/board.ld -o $@ board/startup.c $(HOST) $(MODEL)

size: firmware-$(CPU).elf
	$(CROSS)size $<

emulate: predict-$(CPU).elf
	$(if $(BOARD_$(CPU)),,$(error CPU must be cortex-m0 or cortex-m4))
	@qemu-system-arm -machine $(BOARD_$(CPU)) -display none -monitor none -serial none \
		-semihosting-config enable=on,target=native $(QEMUFLAGS) -kernel $<

clean:
	rm -f predict predict-*.elf firmware-*.elf

.PHONY: all size emulate clean
