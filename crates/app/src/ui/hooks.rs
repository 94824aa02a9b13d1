//! Hooks that Yew and gloo do not have.

use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Element, ResizeObserver};
use yew::{Callback, NodeRef, hook, use_effect_with, use_mut_ref};

/// Calls `on_change` when `value` differs from that of the last render. This is how a reducer hears of new props.
///
/// An effect would run after the render, and the browser could paint the old state in between. This runs at once, so
/// the rest of the component already sees the new state.
#[hook]
pub fn use_on_change<T, F>(value: T, on_change: F)
where
    T: PartialEq + 'static,
    F: FnOnce(&T),
{
    let last_value = use_mut_ref(|| None);
    if last_value.borrow().as_ref().is_some_and(|last_value| *last_value != value) {
        on_change(&value);
    }
    last_value.replace(Some(value));
}

/// Reports the element's width in pixels, at first and whenever it changes. Only the first render's callback is used.
#[hook]
pub fn use_width_observer(node: &NodeRef, on_width: Callback<f64>) {
    use_effect_with(node.clone(), move |node| {
        let observer = node.cast::<Element>().and_then(|element| WidthObserver::start(element, on_width));
        move || drop(observer)
    });
}

/// Observes until it is dropped.
struct WidthObserver {
    observer: ResizeObserver,
    _listener: Closure<dyn Fn()>,
}

impl WidthObserver {
    fn start(element: Element, on_width: Callback<f64>) -> Option<Self> {
        let measured = element.clone();
        let report_width = move || on_width.emit(f64::from(measured.client_width()));
        report_width();
        let listener = Closure::<dyn Fn()>::new(report_width);
        let observer = ResizeObserver::new(listener.as_ref().unchecked_ref()).ok()?;
        observer.observe(&element);
        Some(Self { observer, _listener: listener })
    }
}

impl Drop for WidthObserver {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}
