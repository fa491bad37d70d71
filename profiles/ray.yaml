source:
  repository: ray-project/kuberay
  version: after 1.7.0 (feeaf72fac)
  files: [ray-operator/controllers/ray/utils/util.go, ray-operator/controllers/ray/common/pod.go,
          ray-operator/controllers/ray/rayjob_controller.go, ray-operator/apis/ray/v1/raycluster_types.go]
# The cluster of a RayService or a RayJob has a random name. A RayService switches to its new cluster before all of that
# runs, so no need for room follows from its upgrade.
kinds:
  - kind: RayCluster
    group: ray.io
    operator: KubeRay
    each: spec.headGroupSpec
    template: spec.headGroupSpec.template
    pod:
      - add: {metadata: {labels: $(spec.headGroupSpec.labels)}}
      - &overridable
        add:
          metadata:
            labels:
              ray.io/is-ray-node: "yes"
              ray.io/identifier: <any>
              app.kubernetes.io/name: <any>
              app.kubernetes.io/created-by: <any>
              ray.io/serve: <maybe>
              ray.io/worker-group-replica-index: <maybe>
              ray.io/worker-group-replica-name: <maybe>
              ray.io/replica-host-index: <maybe>
      - add:
          metadata:
            labels:
              ray.io/cluster: $(metadata.name)
              ray.io/node-type: head
              ray.io/group: headgroup

  - kind: RayCluster
    group: ray.io
    operator: KubeRay
    each: spec.workerGroupSpecs[]
    template: spec.workerGroupSpecs[].template
    replicas:
      - at: spec.workerGroupSpecs[].replicas
        default: 0
        atLeast: $(spec.workerGroupSpecs[].minReplicas)
        atMost: $(spec.workerGroupSpecs[].maxReplicas)
      - spec.workerGroupSpecs[].numOfHosts
    autoscaling:
      when: {spec.enableInTreeAutoscaling: true}
      upTo: ["spec.workerGroupSpecs[].maxReplicas", "spec.workerGroupSpecs[].numOfHosts"]
    pod:
      - add: {metadata: {labels: "$(spec.workerGroupSpecs[].labels)"}}
      - *overridable
      - add:
          metadata:
            labels:
              ray.io/cluster: $(metadata.name)
              ray.io/node-type: worker
              ray.io/group: $(spec.workerGroupSpecs[].groupName)

  - kind: RayService
    group: ray.io
    operator: KubeRay
    each: spec.rayClusterConfig.headGroupSpec
    template: spec.rayClusterConfig.headGroupSpec.template
    pod:
      - add: {metadata: {labels: $(spec.rayClusterConfig.headGroupSpec.labels)}}
      - *overridable
      - add:
          metadata:
            labels:
              ray.io/cluster: <revision>
              ray.io/node-type: head
              ray.io/group: headgroup

  - kind: RayService
    group: ray.io
    operator: KubeRay
    each: spec.rayClusterConfig.workerGroupSpecs[]
    template: spec.rayClusterConfig.workerGroupSpecs[].template
    replicas:
      - at: spec.rayClusterConfig.workerGroupSpecs[].replicas
        default: 0
        atLeast: $(spec.rayClusterConfig.workerGroupSpecs[].minReplicas)
        atMost: $(spec.rayClusterConfig.workerGroupSpecs[].maxReplicas)
      - spec.rayClusterConfig.workerGroupSpecs[].numOfHosts
    autoscaling:
      when: {spec.rayClusterConfig.enableInTreeAutoscaling: true}
      upTo: ["spec.rayClusterConfig.workerGroupSpecs[].maxReplicas", "spec.rayClusterConfig.workerGroupSpecs[].numOfHosts"]
    pod:
      - add: {metadata: {labels: "$(spec.rayClusterConfig.workerGroupSpecs[].labels)"}}
      - *overridable
      - add:
          metadata:
            labels:
              ray.io/cluster: <revision>
              ray.io/node-type: worker
              ray.io/group: $(spec.rayClusterConfig.workerGroupSpecs[].groupName)

  - kind: RayJob
    group: ray.io
    operator: KubeRay
    like: Job
    each: spec.rayClusterSpec.headGroupSpec
    template: spec.rayClusterSpec.headGroupSpec.template
    unless: {spec.clusterSelector: "*"}
    pod:
      - add: {metadata: {labels: $(spec.rayClusterSpec.headGroupSpec.labels)}}
      - *overridable
      - add:
          metadata:
            labels:
              ray.io/cluster: <revision>
              ray.io/node-type: head
              ray.io/group: headgroup

  - kind: RayJob
    group: ray.io
    operator: KubeRay
    like: Job
    each: spec.rayClusterSpec.workerGroupSpecs[]
    template: spec.rayClusterSpec.workerGroupSpecs[].template
    unless: {spec.clusterSelector: "*"}
    replicas:
      - at: spec.rayClusterSpec.workerGroupSpecs[].replicas
        default: 0
        atLeast: $(spec.rayClusterSpec.workerGroupSpecs[].minReplicas)
        atMost: $(spec.rayClusterSpec.workerGroupSpecs[].maxReplicas)
      - spec.rayClusterSpec.workerGroupSpecs[].numOfHosts
    autoscaling:
      when: {spec.rayClusterSpec.enableInTreeAutoscaling: true}
      upTo: ["spec.rayClusterSpec.workerGroupSpecs[].maxReplicas", "spec.rayClusterSpec.workerGroupSpecs[].numOfHosts"]
    pod:
      - add: {metadata: {labels: "$(spec.rayClusterSpec.workerGroupSpecs[].labels)"}}
      - *overridable
      - add:
          metadata:
            labels:
              ray.io/cluster: <revision>
              ray.io/node-type: worker
              ray.io/group: $(spec.rayClusterSpec.workerGroupSpecs[].groupName)

  - kind: RayJob
    group: ray.io
    operator: KubeRay
    like: Job
    when: {spec.submissionMode: [null, K8sJobMode]}
    template: spec.submitterPodTemplate
