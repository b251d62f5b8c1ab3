mod argo_cd;
mod argo_rollouts;
mod flux;
mod git_ops;
mod keda;
mod knative;
