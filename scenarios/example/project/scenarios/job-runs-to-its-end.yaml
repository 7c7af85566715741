# The ordinary life of a job. This scenario belongs to no bug.
format: 2
slug: job-runs-to-its-end
title: A job takes its resources, and gives them back when it is done
steps:
  # A bare command is typed. Its output is kept, and not judged.
  - submit 1 slots=2 licenses=3 steps=1
  # `expect` is the whole output.
  - run: step
    expect: |
      time 1
      job 1 started on n1
  # `contains` asks only for a line that has this text.
  - run: info resource licenses
    contains: ["value=10.00 used=3.00"]
  - run: step
    contains: ["job 1 done"]
  - run: info resource licenses
    contains: ["value=10.00 used=0.00"]
  - run: info worker n1
    contains: ["resource slots: value=4.00 used=0.00"]
