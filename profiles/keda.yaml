source:
  repository: kedacore/keda
  version: after 2.20.2 (8b4f083ca8)
  files: [apis/keda/v1alpha1/scaledjob_types.go, pkg/scaling/executor/scale_jobs.go]
kinds:
  # One Job stands for all, since more wait in turn.
  - kind: ScaledJob
    group: keda.sh
    operator: KEDA
    like: Job
    each: spec.jobTargetRef
    template: spec.jobTargetRef.template
    replicas: {at: spec.jobTargetRef.parallelism, atMost: $(spec.jobTargetRef.completions)}
    pod:
      - add: {metadata: {labels: {scaledjob.keda.sh/name: $(metadata.name)}}}
