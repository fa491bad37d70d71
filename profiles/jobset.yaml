source:
  repository: kubernetes-sigs/jobset
  version: 0.12.0 (08dfbdfd68)
  files: [api/jobset/v1alpha2/jobset_types.go, pkg/controllers/jobset_controller.go]
kinds:
  - kind: JobSet
    group: jobset.x-k8s.io
    operator: JobSet
    like: Job
    template: spec.replicatedJobs[].template.spec.template
    replicas:
      - spec.replicatedJobs[].replicas
      - at: spec.replicatedJobs[].template.spec.parallelism
        atMost: $(spec.replicatedJobs[].template.spec.completions)
    pod:
      - add:
          metadata:
            labels:
              jobset.sigs.k8s.io/jobset-name: $(metadata.name)
              jobset.sigs.k8s.io/replicatedjob-name: $(spec.replicatedJobs[].name)
              jobset.sigs.k8s.io/group-name: $(spec.replicatedJobs[].groupName|=default)
              jobset.sigs.k8s.io/jobset-uid: <any>
              jobset.sigs.k8s.io/replicatedjob-replicas: <any>
              jobset.sigs.k8s.io/global-replicas: <any>
              jobset.sigs.k8s.io/group-replicas: <any>
              jobset.sigs.k8s.io/job-index: <any>
              jobset.sigs.k8s.io/job-global-index: <any>
              jobset.sigs.k8s.io/job-group-index: <any>
              jobset.sigs.k8s.io/job-key: <any>
              jobset.sigs.k8s.io/restart-attempt: <any>
              jobset.sigs.k8s.io/coordinator: <maybe>
              jobset.sigs.k8s.io/priority: <maybe>
              batch.kubernetes.io/job-completion-index: <unique>
