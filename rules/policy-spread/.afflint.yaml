policy:
  - spreadOver: [topology.kubernetes.io/zone]
