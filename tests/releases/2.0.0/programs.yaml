format: 3
slug: drain-shows-in-cli
title: "The command line shows a draining worker, and fails for one that is not there"
bugs: [example-3]
services: [controller]
program: cli
steps:
  - drain n1
  - run: worker list
    contains: [n1 draining]
  - run: drain n9
    exit: 2
    stderr: "no such worker: n9"
