//! What the arguments of a HIP call say of its copy or its launch.
//!
//! rocprof writes them as one text: `( dst(0x7f13d6a00000) src(0x741bb00) sizeBytes(24) kind(1) stream(1))`.

use offlens_model::{CallKind, Direction, Shape};
use offlens_readers::importing::classify_call;

use crate::trace::CopyDetails;

/// `None` for a call that is no copy. `kind` is its `hipMemcpyKind`, which the calls that name a direction lack.
pub fn copy_of_call(name: &str, kind: Option<u64>, bytes: Option<u64>) -> Option<CopyDetails> {
    if !name.starts_with("hipMemcpy") || bytes == Some(0) {
        return None;
    }
    let (CallKind::Copy(named) | CallKind::AsyncCopy(named)) = classify_call(name)?.kind else { return None };
    let direction = match kind {
        // The CPU itself copies from host to host.
        Some(0) => return None,
        Some(1) => Some(Direction::ToDevice),
        Some(2) => Some(Direction::ToHost),
        Some(3) => Some(Direction::Other),
        _ => named,
    };
    Some(CopyDetails { direction, memory: None, bytes })
}

#[derive(Clone, Copy)]
pub struct CallText<'a>(pub &'a str);

impl<'a> CallText<'a> {
    /// All that follows `key`, which ends in its bracket.
    fn after(self, key: &str) -> Option<&'a str> {
        self.0.rfind(key).map(|start| &self.0[start + key.len()..])
    }

    fn number(self, key: &str) -> Option<u64> {
        self.after(key)?.split([')', '}']).next()?.parse().ok()
    }

    pub fn copy(self, name: &str) -> Option<CopyDetails> {
        if !name.starts_with("hipMemcpy") {
            return None;
        }
        // A 3D copy counts its width in elements where it involves an array.
        let area = || self.number(" width(")?.checked_mul(self.number(" height(")?).filter(|_| name.contains("2D"));
        copy_of_call(name, self.number(" kind("), self.number(" sizeBytes(").or_else(area))
    }

    /// rocprof numbers the streams from one. The default stream is `nil` or zero.
    pub fn stream(self) -> u32 {
        self.number(" stream(")
            .or_else(|| self.number(" hStream("))
            .and_then(|stream| stream.try_into().ok())
            .unwrap_or(0)
    }

    /// The name of the kernel that the call launches. It can hold brackets, so it ends where the next argument begins.
    pub fn kernel(self) -> Option<&'a str> {
        let rest = self.0.strip_prefix("( kernel(")?;
        let end = rest.rfind(") function_address(").or_else(|| rest.rfind(") f("))?;
        Some(&rest[..end])
    }

    pub fn shape(self) -> Option<Shape> {
        let volume = |key| {
            let sides = Self(self.after(key)?.split_inclusive('}').next()?);
            sides.number("x(")?.checked_mul(sides.number("y(")?)?.checked_mul(sides.number("z(")?)
        };
        Some(Shape { blocks: volume(" numBlocks(")?, threads: volume(" dimBlocks(")? })
    }
}
