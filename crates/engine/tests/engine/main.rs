//! One suite for both databases: `on_both_databases!` turns each test into two.

#![allow(clippy::unwrap_used)]

#[macro_use]
mod desk;
mod postgres;

mod access;
mod audit;
mod built_in;
mod deciding;
mod executing;
mod leasing;
mod listing;
mod parking;
mod storage;
mod undoing;
