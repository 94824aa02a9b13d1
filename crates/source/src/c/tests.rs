//! Lowerings, compared with what `program::display` prints.
