#![allow(dead_code, unused_imports)]
mod finding;
mod limits;
mod text;
mod yaml;
mod model;
mod cluster;
mod schedule;
