apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      # afflint: ignore[deprecated-node-label] old nodes lack the new one
      nodeSelector:
        beta.kubernetes.io/os: linux
      containers:
        - name: web
          image: registry.example/web:1
