policy:
  - noNodePinning: true
