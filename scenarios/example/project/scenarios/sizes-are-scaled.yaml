# xceweb knows how sizes should print, so this scenario spells out no text. A failure names the bug.
format: 2
slug: sizes-are-scaled
title: Memory in use is shown with a readable size
bugs: [bug-1800]
resources:
  - {name: type, valtype: string, flags: [BUILTIN], desc: Host type}
  - {name: maxmem, valtype: numeric, flags: [BUILTIN], desc: Installed memory}
  - {name: slots, valtype: numeric, flags: [BUILTIN, CONSUMABLE], desc: Job slots}
  - {name: mem, valtype: numeric, flags: [BUILTIN, DYNAMIC, CONSUMABLE], interval: 15, desc: Available memory}
steps:
  - submit 1 mem=6144
  - step
  # `match: format` judges types and scaling, whatever the figures are.
  - run: info worker all
    match: format
