"""The parts of importing and exporting records. No value is replaced except by someone who had seen it.

| Module | Question |
|---|---|
| `stored_bugs` | What does xceweb hold on a bug, and is that still so when a plan is stored? |
| `unchanged` | Which files need not even be parsed? |
| `identity` | Which bug is this record? |
| `checkouts`, `placing` | What had its author seen? |
| `logs` | Which entries of a buglog.json are an old copy? |
| `changes` | So what changes, and what conflicts? |
| `notes`, `deletion` | Which branch did an edit come from, and was a file deleted? |
| `disk`, `remote_disk`, `clone_commits` | What do the files and git say, on this machine or on a client's? |
| `target` | What must be written to a folder? |
"""
