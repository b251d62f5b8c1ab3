//! What the operator keeps in a breaker's metadata: its finalizer, the mask's label and its annotations.

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Marks {
    pub finalizer: bool,
    pub mask: bool,
    pub saved_replicas: Option<i32>,
    pub keda: Option<String>,
    pub park: Option<String>,
    pub debug_pods: Option<String>,
}
