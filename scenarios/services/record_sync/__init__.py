"""The parts of importing and exporting records. No value is replaced except by someone who had seen it.

| Module | Question |
|---|---|
| `known` | What does xceweb hold on a bug, and is that still so when a plan is stored? |
| `unchanged` | Which files need not even be parsed? |
| `identity` | Which bug is this record? |
| `checkouts`, `placing` | What had its author seen? |
| `logs` | Which entries of a buglog.json are an old copy? |
| `changes` | So what changes, and what conflicts? |
| `notes`, `deletion` | Which branch did an edit come from, and was a file deleted? |
| `target` | What must be written to a folder? |
"""
