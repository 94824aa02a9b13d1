//! The table that every view uses. It sorts and filters, and is a tree where its rows have depth. Only the rows near
//! those in sight are in the DOM.

mod columns;
mod data_table;
mod frame;
mod row;
mod state;
#[cfg(test)]
mod tests;
mod tree;

pub use data_table::DataTable;
