# `make` builds ./sim, and `make test` runs its unit tests.
# With `make ASAN=1`, AddressSanitizer names the functions of a crash.
CFLAGS = -std=c11 -g -O0 -Wall -Wextra

ifeq ($(ASAN),1)
SANITIZER = -fsanitize=address -fno-omit-frame-pointer
endif

# sim is always built anew, so that it never lags behind a checkout or a change of flags.
.PHONY: sim test clean

sim:
	$(CC) $(CFLAGS) $(SANITIZER) -o sim sim.c

test:
	rm -f results.xml
	$(CC) $(CFLAGS) $(SANITIZER) -o sim-tests tests.c
	./sim-tests

clean:
	rm -f sim sim-tests results.xml
