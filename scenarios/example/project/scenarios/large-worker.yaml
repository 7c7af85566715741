# The program `sized` has `load_cluster`, so it is given this cluster before the first step.
format: 3
slug: large-worker
title: A worker can have more than 255 slots
bugs: [example-6]
program: sized
resources:
  - {name: slots, valtype: numeric, flags: [CONSUMABLE]}
workers:
  - {name: n2, values: {slots: 384}}
steps:
  - submit 1 slots=300
  - run: step
    contains: [job 1 started on n2]
