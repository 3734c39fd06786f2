//! The manual, the generated files and the layers of the code.

mod generated;
mod layers;
mod manual;
