mod breakers;
mod failures;
mod kinds;
mod revisions;
mod world;
