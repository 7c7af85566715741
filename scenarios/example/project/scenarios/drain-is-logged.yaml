# `logs` and `lacks` look at what the daemon prints.
format: 3
slug: drain-is-logged
title: The log names the worker that is drained
bugs: [example-4]
services: [controller]
program: cli
steps:
  - run: drain n2
    logs: [drain host=n2]
    lacks: [drain host=n1]
