//! Every limit on input. docs/limits.md explains them.

pub const FILE_BYTES: u64 = 32 << 20;
pub const CLUSTER_FILE_BYTES: u64 = 256 << 20;
pub const NESTING: usize = 512;
/// Values that aliases may repeat in one document.
pub const ALIASED_NODES: usize = 200_000;
pub const KUSTOMIZE_DEPTH: usize = 64;
/// Objects and includes in one Kustomize root.
pub const KUSTOMIZE_FAN_OUT: usize = 50_000;
pub const NODES: u32 = 100_000;
/// Seconds for one run of helm or kustomize, unless `AFFLINT_TOOL_TIMEOUT` says otherwise.
pub const TOOL_SECONDS: u64 = 30;
/// Pods and nodes in one search. Past these, only counting decides.
pub const SEARCHED_PODS: u64 = 1_500;
pub const SEARCHED_NODES: usize = 2_000;
