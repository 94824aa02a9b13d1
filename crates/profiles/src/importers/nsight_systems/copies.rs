//! Tells copies from migrations of managed memory, by the numbers that Nsight Systems gives their kinds.

use offlens_model::{Direction, HostMemory};

use crate::trace::{CopyDetails, DeviceWork};

const HOST_TO_DEVICE: u64 = 1;
const DEVICE_TO_HOST: u64 = 2;
const HOST_TO_ARRAY: u64 = 3;
const ARRAY_TO_HOST: u64 = 4;
/// Within a device, between devices, or within the host.
const OFF_THE_LINK: std::ops::RangeInclusive<u64> = 5..=10;
const MIGRATION_TO_DEVICE: u64 = 11;
const MIGRATION_TO_HOST: u64 = 12;
const MIGRATION_BETWEEN_DEVICES: u64 = 13;

const PAGEABLE_MEMORY: u32 = 0;
const PINNED_MEMORY: u32 = 1;

/// The cause of a migration that the program asked for. The cause named "prefetch" is the driver's guess after a fault.
const CAUSED_BY_USER: u32 = 1;

pub struct NsysCopy {
    pub kind: u64,
    pub bytes: u64,
    pub source_memory: Option<u32>,
    pub destination_memory: Option<u32>,
    pub migration_cause: Option<u32>,
}

impl NsysCopy {
    /// `None` for a kind that is not known.
    pub fn work(&self) -> Option<DeviceWork> {
        Some(match self.kind {
            HOST_TO_DEVICE | HOST_TO_ARRAY => self.copy(Direction::ToDevice, self.source_memory),
            DEVICE_TO_HOST | ARRAY_TO_HOST => self.copy(Direction::ToHost, self.destination_memory),
            MIGRATION_TO_DEVICE => self.migration(Direction::ToDevice),
            MIGRATION_TO_HOST => self.migration(Direction::ToHost),
            MIGRATION_BETWEEN_DEVICES => self.migration(Direction::Other),
            kind if OFF_THE_LINK.contains(&kind) => self.copy(Direction::Other, None),
            _ => return None,
        })
    }

    fn copy(&self, direction: Direction, host_memory: Option<u32>) -> DeviceWork {
        let memory = match host_memory {
            Some(PAGEABLE_MEMORY) => Some(HostMemory::Pageable),
            Some(PINNED_MEMORY) => Some(HostMemory::Pinned),
            _ => None,
        };
        DeviceWork::Copy(CopyDetails { direction: Some(direction), memory, bytes: Some(self.bytes) })
    }

    fn migration(&self, direction: Direction) -> DeviceWork {
        DeviceWork::Migration {
            direction,
            bytes: self.bytes,
            is_prefetch: self.migration_cause == Some(CAUSED_BY_USER),
        }
    }
}
