//! The tabs are grouped by the question that they answer.

use offlens_model::views::View;

use super::tab::Tab;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TabGroup {
    Fixes,
    Time,
    Code,
    OtherRuns,
}

impl TabGroup {
    /// In the order of the tab bar, which is also that of their keys.
    pub const ALL: [Self; 4] = [Self::Fixes, Self::Time, Self::Code, Self::OtherRuns];

    /// In the order of their row.
    fn tabs(self) -> &'static [Tab] {
        use Tab::Detail;
        match self {
            Self::Fixes => &[Tab::Findings],
            Self::Time => &[
                Detail(View::Timeline),
                Detail(View::Tree),
                Detail(View::Kernels),
                Detail(View::Loops),
                Detail(View::Roofline),
                Detail(View::Arrays),
                Detail(View::Bandwidth),
                Detail(View::Calls),
                Detail(View::Ranks),
            ],
            Self::Code => &[Detail(View::Source), Detail(View::Copies), Detail(View::Sites), Detail(View::Log)],
            Self::OtherRuns => &[Tab::Compare, Tab::Study],
        }
    }

    pub fn of(tab: Tab) -> Self {
        Self::ALL.into_iter().find(|group| group.tabs().contains(&tab)).unwrap_or(Self::Fixes)
    }

    /// Those of the `offered` tabs that belong to this group.
    pub fn members(self, offered: &[Tab]) -> Vec<Tab> {
        self.tabs().iter().copied().filter(|tab| offered.contains(tab)).collect()
    }

    /// The key that opens the group.
    pub fn key(self) -> &'static str {
        ["1", "2", "3", "4"][self as usize]
    }

    pub fn title(self, offered: &[Tab]) -> &'static str {
        match self {
            Self::Fixes => "What to fix",
            Self::Time => "Where the time went",
            Self::Code if self.members(offered) == [Tab::Detail(View::Log)] => "The log",
            Self::Code => "The code",
            Self::OtherRuns => "Other runs",
        }
    }

    /// Where the group's key leads: to its first tab, and from each of its tabs to the next.
    pub fn tab_after(self, current: Tab, offered: &[Tab]) -> Option<Tab> {
        let members = self.members(offered);
        let next = members.iter().skip_while(|&&tab| tab != current).nth(1);
        next.or(members.first()).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMELINE: Tab = Tab::Detail(View::Timeline);
    const KERNELS: Tab = Tab::Detail(View::Kernels);
    const LOG: Tab = Tab::Detail(View::Log);

    #[test]
    fn a_key_opens_its_group_and_then_goes_round_in_it() {
        let offered = [Tab::Findings, TIMELINE, KERNELS, LOG];
        assert_eq!(TabGroup::Time.tab_after(LOG, &offered), Some(TIMELINE));
        assert_eq!(TabGroup::Time.tab_after(TIMELINE, &offered), Some(KERNELS));
        assert_eq!(TabGroup::Time.tab_after(KERNELS, &offered), Some(TIMELINE));
        assert_eq!(TabGroup::OtherRuns.tab_after(LOG, &offered), None);
    }

    #[test]
    fn every_view_is_in_one_group() {
        for view in View::ALL {
            let groups = TabGroup::ALL.iter().filter(|group| group.tabs().contains(&Tab::Detail(view)));
            assert_eq!(groups.count(), 1, "{view:?}");
        }
    }

    #[test]
    fn the_log_alone_is_not_called_the_code() {
        assert_eq!(TabGroup::Code.title(&[Tab::Findings, LOG]), "The log");
        assert_eq!(TabGroup::Code.title(&[Tab::Detail(View::Source), LOG]), "The code");
    }
}
