policy:
  - survive: [zone]
