# `make` builds ./sim. With `make ASAN=1`, AddressSanitizer names the functions of a crash.
CFLAGS = -std=c11 -g -O0 -Wall -Wextra

ifeq ($(ASAN),1)
SANITIZER = -fsanitize=address -fno-omit-frame-pointer
endif

# sim is always built anew, so that it never lags behind a checkout or a change of flags.
.PHONY: sim clean

sim:
	$(CC) $(CFLAGS) $(SANITIZER) -o sim sim.c

clean:
	rm -f sim
