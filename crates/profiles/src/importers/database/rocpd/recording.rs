//! The tables of one recording that other rows refer to by id.

use std::{collections::BTreeMap, rc::Rc};

use offlens_model::{DeviceHint, NameId, Vendor};
use offlens_readers::{ReadError, importing::AmdCounter};
use offlens_sqlite::rusqlite::OptionalExtension;
use serde::Deserialize;

use super::{
    DISPATCHES,
    counters::{COUNTER_VALUES, OpenDispatch},
    device::DISPATCH_COLUMNS,
    host::{CopyArguments, RegionKind},
};
use crate::{
    importers::database::{
        file::{Database, explain},
        lookup::{Lookup, Remembered, Strings},
    },
    trace::Trace,
};

/// Judged: the table has seven rows, and the version is the first.
const METADATA_ROWS: usize = 100;

/// Such as `3` or `3.0.4`.
pub fn schema_version(database: &Database, suffix: &str) -> Result<Option<String>, ReadError> {
    let Some(table) = database.table(&format!("rocpd_metadata{suffix}"))? else { return Ok(None) };
    let query = format!("{} LIMIT {METADATA_ROWS}", table.select(["tag", "value"]));
    let mut statement = database.connection.prepare(&query).map_err(explain)?;
    let mut rows = statement.query([]).map_err(explain)?;
    while let Some(row) = rows.next().map_err(explain)? {
        if row.get::<_, String>(1).is_ok_and(|tag| tag == "schema_version") {
            return Ok(row.get(2).ok());
        }
    }
    Ok(None)
}

#[derive(Clone, Copy)]
pub struct KernelSymbol {
    pub name: NameId,
    pub registers: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AgentKind {
    Cpu,
    Gpu,
}

/// From an agent's `extdata`.
#[derive(Deserialize)]
struct AgentDetails {
    cu_count: Option<u32>,
}

pub struct Recording {
    pub suffix: String,
    pub strings: Strings,
    pub events: Lookup,
    pub process_rows: Lookup,
    pub nodes: Lookup,
    pub dispatches: Lookup,
    symbols: Lookup,
    agents: Lookup,
    counters: Lookup,
    known_symbols: Remembered<KernelSymbol>,
    known_agents: Remembered<AgentKind>,
    known_counters: Remembered<AmdCounter>,
    /// By the id of the category's string.
    pub region_kinds: Remembered<RegionKind>,
    /// By the id of the process's row, an index into all processes.
    pub process_indices: BTreeMap<Option<i64>, usize>,
    /// By the id of the call's event.
    pub copy_arguments: BTreeMap<i64, CopyArguments>,
    /// By the id of the dispatch's event, that of its row. `None` where no counter needs them.
    pub dispatch_ids: Option<BTreeMap<i64, i64>>,
    pub counted_dispatch: Option<OpenDispatch>,
}

impl Recording {
    pub fn new(database: &Rc<Database>, suffix: &str) -> Result<Self, ReadError> {
        let lookup = |table: &str, columns: &[&str]| Lookup::new(database, &format!("{table}{suffix}"), columns);
        Ok(Self {
            suffix: suffix.into(),
            strings: Strings::new(database, &format!("rocpd_string{suffix}"), "string")?,
            events: lookup("rocpd_event", &["stack_id", "category_id", "extdata"])?,
            process_rows: lookup("rocpd_info_process", &["start", "end", "pid", "nid", "environment"])?,
            nodes: lookup("rocpd_info_node", &["hostname"])?,
            dispatches: lookup(DISPATCHES, &DISPATCH_COLUMNS.concat())?,
            symbols: lookup(
                "rocpd_info_kernel_symbol",
                &["display_name", "kernel_name", "arch_vgpr_count", "accum_vgpr_count"],
            )?,
            agents: lookup("rocpd_info_agent", &["type", "product_name", "name", "extdata"])?,
            counters: lookup("rocpd_info_pmc", &["name"])?,
            known_symbols: Remembered::default(),
            known_agents: Remembered::default(),
            known_counters: Remembered::default(),
            region_kinds: Remembered::default(),
            process_indices: BTreeMap::new(),
            copy_arguments: BTreeMap::new(),
            dispatch_ids: has_rows(database, &format!("{COUNTER_VALUES}{suffix}"))?.then(BTreeMap::new),
            counted_dispatch: None,
        })
    }

    pub fn correlation(&self, event_id: Option<i64>) -> Result<Option<u64>, ReadError> {
        self.events.find(event_id, |row| {
            let [stack_id] = row.take();
            stack_id.bits()
        })
    }

    pub fn symbol(&mut self, id: Option<i64>, trace: &mut Trace) -> Result<Option<KernelSymbol>, ReadError> {
        self.known_symbols.get_or_make(id, || {
            self.symbols.find(id, |row| {
                let [display_name, mangled_name, registers, more_registers] = row.take();
                let name = display_name.text().or(mangled_name.text())?;
                let name = name.strip_suffix(" [clone .kd]").or_else(|| name.strip_suffix(".kd")).unwrap_or(&name);
                let more_registers = more_registers.integer().unwrap_or(0);
                let registers = registers.integer().map(|registers: u32| registers.saturating_add(more_registers));
                Some(KernelSymbol { name: trace.name(name), registers })
            })
        })
    }

    pub fn agent_kind(&mut self, id: Option<i64>) -> Result<Option<AgentKind>, ReadError> {
        self.known_agents.get_or_make(id, || {
            self.agents.find(id, |row| {
                let [kind] = row.take();
                match &*kind.text()? {
                    "CPU" => Some(AgentKind::Cpu),
                    "GPU" => Some(AgentKind::Gpu),
                    _ => None,
                }
            })
        })
    }

    pub fn device_hint(&self, agent_id: Option<i64>, trace: &mut Trace) -> Result<Option<DeviceHint>, ReadError> {
        self.agents.find(agent_id, |row| {
            let [_, product, architecture, details] = row.take();
            let details = details.text().and_then(|text| serde_json::from_str::<AgentDetails>(&text).ok());
            Some(DeviceHint {
                vendor: Some(Vendor::Amd),
                name: product.text().map(|name| trace.out.names.name(&name)),
                architecture: architecture.text().map(|name| trace.out.names.name(&name)),
                compute_units: details.and_then(|details| details.cu_count),
                memory_bytes: None,
            })
        })
    }

    /// `None` for a counter that is not used.
    pub fn counter(&mut self, id: Option<i64>) -> Result<Option<AmdCounter>, ReadError> {
        self.known_counters.get_or_make(id, || {
            self.counters.find(id, |row| {
                let [name] = row.take();
                AmdCounter::named(&name.text()?)
            })
        })
    }
}

fn has_rows(database: &Database, table: &str) -> Result<bool, ReadError> {
    let Some(table) = database.table(table)? else { return Ok(false) };
    let first = database.connection.query_row(&table.select([]), [], |_| Ok(())).optional();
    Ok(first.map_err(explain)?.is_some())
}
