format: 1
slug: sample
bugs: [bug-1800]
resources:
  - {name: type, valtype: string}
  - {name: bigmem, valtype: boolean}
  - {name: cpus, valtype: numeric, flags: [BUILTIN], desc: Processors}
  - {name: r1m, valtype: numeric, flags: [DYNAMIC]}
  - {name: maxmem, valtype: numeric}
  - {name: slots, valtype: numeric, flags: [CONSUMABLE]}
  - {name: mem, valtype: numeric, flags: [DYNAMIC, CONSUMABLE]}
  - {name: odd, valtype: numeric}
  - {name: licenses, valtype: numeric, flags: [SHARED, CONSUMABLE], desc: Floating solver licences}
  - {name: scratch, valtype: numeric, flags: [GLOBAL, CONSUMABLE], interval: 30, unit: bytes}
workers:
  - name: pc13v
    values:
      type: X86_64
      bigmem: true
      cpus: 18446744073709551615
      r1m: .inf
      maxmem: 33182072832
      slots: {value: 16, used: 4}
      mem: {value: 20684476416, used: 87960930222080}
      odd: {value: "7", wire: xvalue}
  - name: pc9v
    values:
      type: AARCH64
      cpus: 8
      maxmem: 943718400
      licenses: {value: 10, used: 3}
shared:
  licenses: {value: 10, used: 3}
  scratch: {value: 2199023255552, used: 549755813888}
checks:
  - command: info worker pc13v
  - command: info job 7
    masks: [x+]
    baseline: |
      a
      b
