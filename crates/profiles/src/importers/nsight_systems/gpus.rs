//! Finds the GPU that a process used among those of its machine.

use offlens_model::{DeviceHint, Names, Vendor};

#[derive(Clone, Debug, Default)]
pub struct Gpu {
    /// Its number on the machine.
    pub id: u32,
    pub name: String,
    /// The major and the minor number.
    pub compute_capability: Option<(u32, u32)>,
    pub multiprocessors: Option<u32>,
    pub memory_bytes: Option<u64>,
}

impl Gpu {
    pub(super) fn hint(&self, names: &mut Names) -> DeviceHint {
        let capability = self.compute_capability.filter(|&(major, _)| major > 0);
        DeviceHint {
            vendor: Some(Vendor::Nvidia),
            name: Some(names.name(&self.name)),
            architecture: capability.map(|(major, minor)| names.name(&format!("{major}.{minor}"))),
            compute_units: self.multiprocessors,
            memory_bytes: self.memory_bytes.filter(|&bytes| bytes > 0),
        }
    }
}

/// A GPU as one process sees it. `CUDA_VISIBLE_DEVICES` hides some, and numbers the rest anew.
#[derive(Clone, Copy, Debug)]
pub struct CudaDevice {
    pub pid: u64,
    pub cuda_id: u32,
    pub gpu_id: u32,
}

#[derive(Default)]
pub struct Gpus {
    /// Adapters that cannot run CUDA may be among them.
    pub all: Vec<Gpu>,
    /// Older versions do not record this.
    pub visible: Vec<CudaDevice>,
}

impl Gpus {
    /// `None` where the process could have used GPUs of different models, and the file does not say which.
    pub(super) fn used_by(&self, pid: u64, device: Option<u32>) -> Option<&Gpu> {
        let visible: Vec<&CudaDevice> = self.visible.iter().filter(|visible| visible.pid == pid).collect();
        let is_visible = |gpu: &Gpu| visible.is_empty() || visible.iter().any(|visible| visible.gpu_id == gpu.id);
        // The export of an old report has only the names.
        let has_only_names = self.all.iter().all(|gpu| gpu.multiprocessors.is_none());
        let runs_cuda = |gpu: &Gpu| has_only_names || gpu.multiprocessors.is_some_and(|count| count > 0);
        let candidates: Vec<&Gpu> = self.all.iter().filter(|gpu| runs_cuda(gpu) && is_visible(gpu)).collect();
        let first = *candidates.first()?;
        if candidates.iter().all(|gpu| gpu.name == first.name) {
            return Some(first);
        }
        let used =
            visible.iter().find(|visible| Some(visible.cuda_id) == device && visible.gpu_id == visible.cuda_id)?;
        candidates.into_iter().find(|gpu| gpu.id == used.gpu_id)
    }
}
