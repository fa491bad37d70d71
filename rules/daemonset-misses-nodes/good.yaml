apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      tolerations:
        - {key: dedicated, operator: Exists}
      containers:
        - name: agent
          image: registry.example/agent:1
