policy:
  - noRequiredAntiAffinity: true
