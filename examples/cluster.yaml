name: prod
pools:
  - name: general
    nodes: 3
    zones: [eu-1a, eu-1b, eu-1c]
    labels: {kubernetes.io/os: linux}
    allocatable: {cpu: 4, memory: 16Gi}
  - name: db
    nodes: 3
    zones: [eu-1a, eu-1b, eu-1c]
    labels: {kubernetes.io/os: linux, disktype: ssd}
    taints: ["dedicated=db:NoSchedule"]
    allocatable: {cpu: 8, memory: 64Gi}
