//! The shell's controls, each of which changes the [`App`] through a closure.

use std::rc::Rc;

use offlens_model::{Evidence, Options, pieces, units};
use web_sys::Event;
use yew::{
    Html,
    virtual_dom::{ListenerKind, VTag},
};

use super::{App, Msg};
use crate::{
    dom::{El, el, span, value},
    views::Action,
};

/// A change to the app, given the value of the control that asked for it.
pub type Change = Rc<dyn Fn(&mut App, &str)>;

/// A choice of a `select`: its value and its label.
pub type Choice = (&'static str, &'static str);

/// Sets what the builder cannot: a key, or a property that the user can change too.
pub fn adjusted(element: El, adjust: &dyn Fn(&mut VTag)) -> Html {
    let mut html = Html::from(element);
    if let Html::VTag(tag) = &mut html {
        adjust(Rc::make_mut(tag));
    }
    html
}

/// Draws `element` anew when `key` changes, so that it forgets what the user folded or typed.
pub fn keyed(element: El, key: &str) -> Html {
    adjusted(element, &|tag| tag.key = Some(key.into()))
}

/// Prose inside any element.
pub fn phrase(element: El, prose: &str) -> El {
    pieces(prose)
        .fold(element, |all, (text, code)| if code { all.child(el("code").text(text)) } else { all.text(text) })
}

pub fn section(class: &'static str, title: &str) -> El {
    el("section").class(class).child(el("h2").text(title))
}

pub fn labelled(title: &str) -> El {
    el("div").child(el("h3").text(title))
}

/// A block of code, which wraps and so needs no scroll bar.
pub fn code_block(code: &str) -> El {
    el("pre").child(el("code").text(code))
}

/// A command line, which wraps between its words and not at the hyphens of its options.
pub fn command(line: &str) -> El {
    let words = line.split_inclusive(' ').fold(el("code"), |all, word| all.child(span("", word)));
    el("pre").class("command").child(words)
}

/// A button that opens the file chooser. `www/src/intake.ts` takes the files for `purpose`.
pub fn file_button(class: &'static str, text: &str, purpose: &str) -> El {
    let input = el("input").attr("type", "file").attr("data-files", purpose).class("hidden-text");
    el("label").class(class).child(input.attr_if(purpose != "calibrate", "multiple", "")).text(text)
}

pub fn changing_options(change: impl Fn(&mut Options, &str) + 'static) -> Change {
    Rc::new(move |app, value| {
        let mut options = Options::clone(&app.wanted().options);
        change(&mut options, value);
        app.set_options(options);
    })
}

impl App {
    #[inline(never)]
    pub(super) fn upon(&self, element: El, kind: ListenerKind, change: Change) -> El {
        let send = self.send.clone();
        let has_value = matches!(kind, ListenerKind::onchange | ListenerKind::oninput);
        element.on(kind, move |event: Event| {
            let (change, value) = (change.clone(), if has_value { value(&event) } else { String::new() });
            send.emit(Msg::Do(Box::new(move |app| change(app, &value))));
        })
    }

    pub(super) fn clicking(&self, element: El, click: impl Fn(&mut App) + 'static) -> El {
        self.upon(element, ListenerKind::onclick, Rc::new(move |app, _| click(app)))
    }

    pub(super) fn button(&self, class: &'static str, text: &str, click: impl Fn(&mut App) + 'static) -> El {
        self.clicking(plain_button(class, text), click)
    }

    pub(super) fn checkbox(&self, checked: bool, change: Change) -> El {
        let input = self.upon(el("input").attr("type", "checkbox"), ListenerKind::onchange, change);
        el("label").class("check").html(adjusted(input, &|tag| tag.set_checked(checked)))
    }

    /// A labelled `select` of `groups`, after a first choice whose value is empty.
    pub(super) fn select_field(
        &self,
        [label, nothing]: [&str; 2],
        groups: &[(&str, Vec<Choice>)],
        chosen: Option<&str>,
        change: Change,
    ) -> El {
        let option = |value: &str, text: &str| {
            let selected = chosen.unwrap_or_default() == value;
            adjusted(el("option").attr("value", value).text(text), &|tag| tag.add_property("selected", selected))
        };
        let mut select = el("select").label(label).html(option("", nothing));
        for (title, choices) in groups {
            let group = el("optgroup").attr("label", title);
            select.push(choices.iter().fold(group, |group, (value, text)| group.html(option(value, text))));
        }
        el("label").class("field").child(span("", label)).child(self.upon(select, ListenerKind::onchange, change))
    }

    /// A log line that opens the log view there.
    pub(super) fn evidence(&self, evidence: &Evidence) -> El {
        let at = evidence.at;
        let inputs = self.analysis.as_ref().map_or(&[][..], |analysis| &analysis.report.inputs);
        let input = inputs.get(at.input as usize).map_or("", |input| &input.name);
        let line = units::count(at.number);
        self.button("evidence", "", move |app| app.act(Action::OpenEvidence(at)))
            .attr("title", &format!("Open line {line} of {input}"))
            .child(span("at", &line))
            .child(el("code").text(evidence.text.trim_start()))
    }
}

#[inline(never)]
fn plain_button(class: &'static str, text: &str) -> El {
    el("button").attr("type", "button").class(class).text(text)
}
