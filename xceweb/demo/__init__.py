"""`make demo`: the example project on a server and a runner of its own, which leave nothing behind."""
