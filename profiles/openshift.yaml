source:
  repository: openshift/openshift-apiserver
  version: 56aa2d96ed
  files: [pkg/apps/apis/apps/v1/defaults.go, pkg/apps/apis/apps/v1/conversion.go]
kinds:
  - kind: DeploymentConfig
    group: apps.openshift.io
    operator: OpenShift
    like: DeploymentConfig
    template: spec.template
    replicas: {at: spec.replicas, default: 0}
    pod:
      - add: {metadata: {labels: {deploymentconfig: $(metadata.name)}}}
