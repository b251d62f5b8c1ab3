mod alive;
mod kubelet;
mod properties;
mod rules;
mod stored;
mod week;
mod world;
