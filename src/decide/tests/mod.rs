mod alive;
mod kubelet;
mod properties;
mod refusals;
mod rules;
mod stored;
mod week;
mod world;
