format: 2
slug: leak-on-kill
title: A killed job gives its slots back
bugs: [example-2]
steps:
  - submit 1 slots=2
  - step
  - run: info worker n1
    contains: ["resource slots: value=4.00 used=2.00"]
  - kill 1
  - run: info worker n1
    expect: |
      worker n1:
        ...
        resource slots: value=4.00 used=0.00
        ...
  - submit 2 slots=4
  - run: step
    contains: [job 2 started on n1]
