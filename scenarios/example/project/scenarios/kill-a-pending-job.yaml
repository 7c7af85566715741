# No step expects anything, so this is a crash test: it passes if the program lives to its end.
format: 2
slug: kill-a-pending-job
title: A job can be killed while it waits for a worker
bugs: [example-1]
# The file is put in the program's folder, and the arguments are added to its own.
files: [busy.replay]
args: [--replay, busy.replay]
steps:
  - submit 3
  - step
  - info job 3
  - kill 3
  - info job all
