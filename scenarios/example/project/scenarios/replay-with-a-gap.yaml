format: 2
slug: replay-with-a-gap
title: A replay goes on after a blank line
bugs: [example-5]
files: [gap.replay]
args: [--replay, gap.replay]
steps:
  - run: info job all
    expect: |
      job 1: state=pending slots=1
      job 2: state=pending slots=1
