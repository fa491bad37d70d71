policy:
  - allowedNodeLabels: [disk, "kubernetes.io/*"]
    allowedTopologyKeys: [kubernetes.io/hostname, topology.kubernetes.io/zone]
